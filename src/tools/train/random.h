#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <utility>

namespace netlift::train {

/// Random numbers that are the same on every platform. The standard fixes the output of its engines
/// but not of its distributions, so those are written here.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// A seed for another generator.
  std::uint64_t seed() { return engine_(); }
  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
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
