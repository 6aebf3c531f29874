#pragma once

#include <vector>

#include "netlift/tensor.h"

namespace netlift::io {

/// Concatenates tensors along their first axis, one at a time.
class Stack {
 public:
  /// Fails unless the other axes are those of the first tensor.
  void add(const Tensor& part);
  /// Returns the concatenation and empties the stack. At least one tensor must have been added.
  Tensor take();

 private:
  DType dtype_{};
  std::vector<std::int64_t> shape_;
  std::vector<std::byte> bytes_;
};

}  // namespace netlift::io
