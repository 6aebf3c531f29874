#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/network.h"
#include "read/keras/dialect.h"
#include "read/keras/json.h"

namespace netlift::keras {

/// One output of a model's step.
struct StepOutput {
  int step = 0;
  int index = 0;
};

/// A place among a call's arguments that stands for a tensor.
struct Reference {
  enum class Use : std::uint8_t { first_argument, other_argument, mask };

  StepOutput source;
  Use use = Use::first_argument;
  /// No value in a Sequential, which writes no arguments.
  Json place;
};

struct Layer;

/// One call of a layer within a model.
struct Step {
  Layer* layer = nullptr;
  std::vector<Reference> references;
  /// What was passed by position. For a layer that is its inputs, however they were passed, and
  /// then only what its `call` has no parameter for.
  std::vector<Json> arguments;
  /// The other arguments, by their parameters' names.
  std::vector<std::pair<std::string, Json>> keywords;
  bool has_mask_by_position = false;
  /// The `training` that holds for this call, if the model gives it one.
  Json training;
  /// What the file records about each output that is used; the shape may be unranked.
  std::vector<Fact> recorded;
};

/// A weight that a layer's config implies.
struct Weight {
  /// Its place in the layer, such as "kernel" or "cell/bias".
  std::string name;
  DType dtype = DType::float32;
  std::vector<std::int64_t> shape;
  /// A second shape that files hold it in. The layer then sees that one.
  std::optional<std::vector<std::int64_t>> other_shape;
  bool is_trainable = true;
  /// Another name for a weight of another layer, so it is counted there.
  bool is_alias = false;

  /// What was found or made for it.
  SourceWeight source;
};

/// A layer, a model, or a `keras.ops` function that a model applies.
struct Layer {
  enum class Kind : std::uint8_t { built_in, custom, function, input, model };

  Kind kind = Kind::built_in;
  std::string type;
  std::string name;
  /// Its name for the user: "outer/inner" in a nested model.
  std::string path;
  /// The whole entry in the file, and its "config".
  Json entry;
  Json config;

  /// A model's layers in the file's order, or what a wrapper holds. Models may share a layer.
  struct Child {
    /// Its place below this layer in `.weights.h5`, such as "layers/dense_1" or "cell".
    std::string key;
    std::shared_ptr<Layer> layer;
  };
  std::vector<Child> children;
  const Layer* parent = nullptr;
  /// Set if a wrapper shares the layer with another holder, and this is a later mention of
  /// it. `.weights.h5` has the weights only at the first.
  const Layer* original = nullptr;

  // A model's steps, in an order in which they can run, and those that are its inputs.
  std::vector<Step> steps;
  std::vector<int> inputs;
  std::vector<StepOutput> outputs;

  /// In Keras 3, the last `training` that a call within it was given.
  Json last_training;

  /// Declared in Keras's order as the layer is translated.
  std::vector<Weight> weights;
  /// Set if the weights do not follow from the config: all that the file has for the layer and
  /// what it holds. `weights` and `children` then do not count.
  std::optional<std::vector<SourceWeight>> stored;

  Origin origin() const { return {"layer", path, type}; }
  bool is_trainable() const { return !config["trainable"] || config["trainable"].boolean(); }
  /// True if a layer of this class holds it, at any depth.
  bool is_within(std::string_view holder) const;
  /// The child with this key, or null.
  Layer* child(std::string_view key) const;
};

/// The model that a config describes. It refers into the config's document.
std::shared_ptr<Layer> parse_model(Json root, const Dialect& dialect);

/// A class's name as Keras spells it in the names of layers: "batch_normalization".
std::string snake_case(std::string_view type);

/// A shape as Keras writes one, with null for a free size. A free first size is the batch's.
Shape shape_from(Json sizes);

}  // namespace netlift::keras
