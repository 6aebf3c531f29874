#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "netlift/tensor.h"

namespace netlift {

/// Looks for an output buffer that shares memory with an input or with another buffer. It sorts the
/// tensors by address, in a list that it keeps so that a repeat run allocates nothing.
class OverlapFinder {
 public:
  explicit OverlapFinder(std::size_t tensors) { ranges_.reserve(tensors); }

  /// The position of one such buffer, if there is any. Inputs may overlap each other.
  std::optional<std::size_t> find(std::span<const Tensor> inputs, std::span<const Tensor> buffers);

 private:
  struct AddressRange {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    /// Nothing for an input.
    std::optional<std::size_t> buffer;
  };

  std::vector<AddressRange> ranges_;
};

}  // namespace netlift
