#pragma once

#include <vector>

#include "netlift/tensor.h"

namespace netlift::io {

/// Joins tensors along their first axis, as they come.
class Stack {
 public:
  /// Fails unless the other axes are those of the first tensor.
  void add(const Tensor& part);
  /// All that was added, which leaves the stack empty. There must be something.
  Tensor take();

 private:
  DType dtype_{};
  std::vector<std::int64_t> shape_;
  std::vector<std::byte> bytes_;
};

}  // namespace netlift::io
