#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "netlift/tensor.h"

namespace netlift::runtime {

/// Supplies the tensors for one output of a stage, run after run. They all have one dtype.
///
/// A tensor's memory is used again once nobody holds a handle to it, under any shape that fits. So
/// a steady stream of runs allocates nothing, and yet a result that is kept never changes.
class OutputBuffer {
 public:
  /// A tensor whose elements are unspecified.
  const Tensor& take(DType dtype, std::span<const std::int64_t> sizes);
  const Tensor& copy_of(const Tensor& source);

  /// The same for a result that will start with the elements of `prefix`. If `prefix` is this
  /// buffer's own last result, the new one is usually a longer view of the same memory, so that
  /// appending to a cache costs only what is appended.
  const Tensor& take_longer(const Tensor& prefix, std::span<const std::int64_t> sizes);

  /// Lets go of the memory if it is far more than was asked for since the last call.
  void trim();

 private:
  struct Slot {
    Tensor tensor;
    // All the memory that `tensor` could use. `tensor` is a view of its start.
    Tensor memory;
  };

  static Slot view_of(const Tensor& memory, std::span<const std::int64_t> sizes);
  static Slot allocate_slot(DType dtype, std::span<const std::int64_t> sizes, std::int64_t extra);
  bool slots_share_memory() const;

  // Two, because a caller often holds the last result while it asks for the next.
  std::array<Slot, 2> slots_;
  std::int64_t most_elements_asked_ = 0;
};

}  // namespace netlift::runtime
