#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "netlift/tensor.h"

namespace netlift::runtime {

/// Supplies the tensors for one output of a stage, run after run.
///
/// A tensor's memory is used again once nobody holds a handle to it, under any shape that fits. So
/// a steady stream of runs allocates nothing, and yet a result that is kept never changes.
class OutputBuffer {
 public:
  /// A tensor whose elements are unspecified.
  const Tensor& take(DType dtype, const std::vector<std::int64_t>& sizes);
  const Tensor& copy_of(const Tensor& source);

 private:
  struct Slot {
    Tensor tensor;
    std::int64_t capacity = 0;
  };

  // Two, because a caller often holds the last result while it asks for the next.
  std::array<Slot, 2> slots_;
};

}  // namespace netlift::runtime
