#include "io/arrays/stack.h"

#include <utility>

#include "base/budget.h"
#include "base/fail.h"

namespace netlift::io {

void Stack::add(const Tensor& part) {
  if (shape_.empty()) {
    dtype_ = part.dtype();
    shape_ = part.shape();
  } else {
    require(std::ranges::equal(std::span(shape_).subspan(1), std::span(part.shape()).subspan(1)),
            "an array of shape ", part.shape(), " cannot join the ", shape_, " before it");
    shape_[0] += part.shape()[0];
  }
  // The vector is not counted against the memory limit, so check here rather than only in take().
  Budget::account_for(std::ssize(bytes_) + std::ssize(part.bytes()));
  bytes_.insert(bytes_.end(), part.bytes().begin(), part.bytes().end());
}

Tensor Stack::take() {
  Tensor whole = Tensor::uninitialized(dtype_, std::exchange(shape_, {}));
  std::ranges::copy(std::exchange(bytes_, {}), whole.bytes().begin());
  return whole;
}

}  // namespace netlift::io
