#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/network.h"
#include "read/keras/config/dialect.h"
#include "read/keras/config/json.h"

namespace netlift::keras {

/// One output of a node, by the node's position in `Layer::nodes`.
struct NodeOutput {
  int node = 0;
  int index = 0;
};

/// An argument of a call, or a part of one, that is the output of an earlier node.
struct TensorArgument {
  enum class Use : std::uint8_t { first_argument, other_argument, mask };

  NodeOutput source;
  Use use = Use::first_argument;
  /// The JSON that stands for the tensor. Absent in a Sequential, whose config has no arguments.
  Json json;
};

struct Layer;

/// One call of a layer within a model, which Keras calls a node. A shared layer has several.
struct LayerNode {
  Layer* layer = nullptr;
  std::vector<TensorArgument> tensor_arguments;
  /// The positional arguments. For a layer, the first is its inputs, even if they were passed by
  /// name. More follow only if the call has more arguments than the layer's `call` has parameters.
  std::vector<Json> arguments;
  /// The remaining arguments, by parameter name.
  std::vector<std::pair<std::string, Json>> keywords;
  /// Keras 3 propagates a `mask` argument to the outputs only if it was passed by name.
  bool has_mask_by_position = false;
  /// The `training` argument in effect for this call. Absent if the model sets none.
  Json training;
  /// The dtype and shape that the file records for each output that the model uses. The shape is
  /// unranked if it records none.
  std::vector<Fact> recorded;
};

/// A weight that a layer must have, given its config and the shape of its input.
struct Weight {
  /// Its path within the layer, such as "kernel" or "cell/bias".
  std::string name;
  DType dtype = DType::float32;
  std::vector<std::int64_t> shape;
  /// Another shape that some files store it in. The layer then gets the array in that shape, and
  /// must convert it.
  std::optional<std::vector<std::int64_t>> other_shape;
  bool is_trainable = true;
  /// True if it is really another layer's weight, and so must not be counted twice.
  bool is_alias = false;

  /// The array that was bound to it from the file, or a stand-in if there is none.
  SourceWeight source;
};

/// A layer, a model, or a `keras.ops` function that a model applies.
struct Layer {
  enum class Kind : std::uint8_t { built_in, custom, function, input, model };

  Kind kind = Kind::built_in;
  std::string type;
  std::string name;
  /// The name that users see: "outer/inner" for a layer in a nested model.
  std::string path;
  /// The layer's whole JSON object, and the "config" member of that.
  Json entry;
  Json config;

  /// A model's layers in the file's order, or the layers that a wrapper holds. Models may share a
  /// layer.
  struct Child {
    /// The child's path below this layer in `.weights.h5`, such as "layers/dense_1" or "cell".
    std::string key;
    std::shared_ptr<Layer> layer;
  };
  std::vector<Child> children;
  const Layer* parent = nullptr;
  /// If a wrapper shares this layer with another wrapper or model, and this is not its first
  /// appearance in the file, the first one. `.weights.h5` stores the weights only there.
  const Layer* original = nullptr;

  // For a model: its nodes in topological order, the positions of its input nodes, and its outputs.
  std::vector<LayerNode> nodes;
  std::vector<int> inputs;
  std::vector<NodeOutput> outputs;

  /// In Keras 3, the last `training` argument given to any call inside this layer. See
  /// call_order.h.
  Json last_training;

  /// The layer's weights in Keras's order. They are declared while the layer is translated.
  std::vector<Weight> weights;
  /// Set for a layer whose weights netlift cannot derive from its config, such as a custom layer:
  /// all the arrays that the file has for it and its sublayers. `weights` and `children` are then
  /// ignored.
  std::optional<std::vector<SourceWeight>> raw_weights;

  Origin origin() const { return {"layer", path, type}; }
  bool is_trainable() const { return !config["trainable"] || config["trainable"].boolean(); }
  /// True if this layer is inside one of the given class, at any depth.
  bool is_within(std::string_view holder) const;
  /// The child with this key, or null.
  Layer* child(std::string_view key) const;
};

/// Parses a model's config. The result points into the JsonDocument, which must outlive it.
std::shared_ptr<Layer> parse_model(Json root, const Dialect& dialect);

/// True if a Python module is in one of these packages, which have spaces between them.
bool is_in_package(std::string_view module, std::string_view packages);

/// A class's name as Keras spells it in the names of layers: "batch_normalization".
std::string snake_case(std::string_view type);

/// A shape as Keras writes one, with null for a free size. A free first size is the batch's.
Shape shape_from(Json sizes);

}  // namespace netlift::keras
