#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "netlift/tensor.h"

namespace netlift {

/// A tensor without its elements. `free_size` stands for a size that is not known yet.
struct TensorType {
  DType dtype = DType::float32;
  std::vector<std::int64_t> shape;
};

/// The caller's own code for one layer or op. Its inputs are an op's operands in the file's order,
/// weights among them, or a Keras layer's inputs followed by its weights.
///
/// Sessions on several threads may call it at once. What it throws becomes an Error.
struct CustomLayer {
  /// The outputs' types. It is called while loading, when sizes may be free, and again with each
  /// new set of real sizes. Without it there is one output, like the first input.
  std::function<std::vector<TensorType>(const std::vector<TensorType>& inputs)> types;

  /// Writes every element of the outputs, or assigns tensors to them. An output that has a free
  /// size even for real inputs arrives as a null Tensor, and must be assigned.
  std::function<void(std::span<const Tensor> inputs, std::span<Tensor> outputs)> compute;
};

/// A layer as its file describes it; see Layer.
struct LayerConfig {
  std::string name;
  std::string type;
  /// The text of one JSON object.
  std::string settings;
};

/// Makes the code for one layer, or returns nothing to leave that layer to netlift. It may be
/// called more than once for a layer.
using CustomLayerFactory = std::function<std::optional<CustomLayer>(const LayerConfig&)>;

}  // namespace netlift
