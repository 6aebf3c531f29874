#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <utility>

namespace netlift::train {

/// The same draws on every platform: the standard fixes an engine, but not its distributions.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// For another stream.
  std::uint64_t seed() { return engine_(); }
  /// In [0, 1).
  double share() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(count));
  }
  void shuffle(std::span<std::int64_t> items) {
    for (std::int64_t count = std::ssize(items); count > 1; --count) {
      std::swap(items[count - 1], items[below(count)]);
    }
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace netlift::train
