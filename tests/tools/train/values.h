#pragma once

#include <vector>

#include "netlift/netlift.h"
#include "support/tensors.h"

namespace netlift::test {

/// `first`, and then each layer's weight and bias, as one flat tensor.
inline Tensor flat_values(const std::vector<DenseValues>& layers, std::vector<float> first = {}) {
  for (const auto& [weight, bias] : layers) {
    for (const Tensor& part : {weight, bias}) {
      if (part) first.insert(first.end(), part.values<float>().begin(), part.values<float>().end());
    }
  }
  return floats({std::ssize(first)}, first);
}

inline Tensor output_of(const Model& model, const Tensor& input) {
  return Session(model).run(input)[0];
}

}  // namespace netlift::test
