#pragma once

#include <cstdint>

namespace netlift {

/// How a convolution's or a pooling's window slides along one spatial axis, with every size known
/// and the padding resolved to numbers.
struct WindowGeometry {
  std::int64_t input;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t dilation;
  /// The padding at the start and at the end of the axis.
  std::int64_t before;
  std::int64_t after;
  std::int64_t output;

  /// The input index that kernel element `tap` reads for output `position`. It may lie in the
  /// padding, and so be negative or past the end.
  std::int64_t source(std::int64_t position, std::int64_t tap) const {
    return position * stride + tap * dilation - before;
  }
};

}  // namespace netlift
