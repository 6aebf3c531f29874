#pragma once

#include <map>
#include <string>

#include "netlift/options.h"
#include "tools/latency/fit.h"

namespace netlift::latency {

/// What was measured on one machine. docs/latency.md describes its text.
struct Table {
  static bool recognizes(std::string_view content);
  static Table parse(std::string_view content);
  std::string to_text() const;

  /// Finds `costs` from `entries`.
  void fit();

  /// The version of the netlift that made the measurements.
  std::string version;
  std::string cpu;
  kernels::Target target{};
  Precision precision = Precision::as_saved;
  /// What a run takes besides its steps.
  double call_milliseconds = 0;
  /// The 90th percentile of the relative difference between two measurements of one network.
  double noise = 0;
  /// The same between a network's measured and estimated time.
  double spread = 0;
  Costs costs;
  /// Milliseconds by key.
  std::map<std::string, double, std::less<>> entries;
};

std::string_view name_of(Precision precision);

}  // namespace netlift::latency
