#pragma once

#include <cstdint>
#include <string>

#include "netlift/tensor.h"

namespace netlift {

/// One element in the shortest digits that read back as the same value. A bool is 0 or 1, and a
/// complex number is written as in Python: "1-2j".
std::string element_text(const Tensor& tensor, std::int64_t index);

/// A complex tensor as float32 with a last axis of 2, for formats that have no complex numbers.
/// The result shares the elements. Any other tensor is returned as it is.
Tensor as_real(Tensor tensor);

}  // namespace netlift
