#pragma once

#include <vector>

#include "netlift/tensor.h"

namespace netlift {

/// A tensor of DType::list. Its items may differ in shape, and an unset item is a null Tensor.
Tensor make_list(std::vector<Tensor> items);

const std::vector<Tensor>& items_of(const Tensor& list);

}  // namespace netlift
