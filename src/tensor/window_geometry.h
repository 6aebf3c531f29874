#pragma once

#include <cstdint>

namespace netlift {

/// How a window slides along one axis whose size is known.
struct Sweep {
  std::int64_t input;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t before;
  std::int64_t after;
  std::int64_t output;

  /// The input index under `tap` of the window at output `position`. It may lie in the padding.
  std::int64_t source(std::int64_t position, std::int64_t tap) const {
    return position * stride + tap * dilation - before;
  }
};

}  // namespace netlift
