/// What LatencyTable::predict gives, in netlift/latency.h, and what netlift/view.h can draw.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace netlift {

struct KernelLatency {
  enum class Source : std::uint8_t { measured, estimated, unknown };

  /// The first of the layers that it computes.
  std::string layer;
  /// Empty for an op that has no key in a style of PaddleSlim's.
  std::string key;
  Source source = Source::unknown;
  /// Nothing if it is unknown.
  std::optional<double> milliseconds;
};

struct Latency {
  /// Of the kernels that are known. If any is not, this is only a lower bound and `high` is
  /// infinite.
  double milliseconds = 0;
  /// Where nine in ten of the calibration's networks would lie.
  double low = 0;
  double high = 0;
  std::vector<KernelLatency> kernels;
  /// The ops that a table of PaddleSlim's cannot count. Unless they only reshape, `high` is
  /// infinite.
  std::int64_t ops_without_key = 0;
  /// What a program should show to its user.
  std::vector<std::string> notes;
};

}  // namespace netlift
