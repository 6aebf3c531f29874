#pragma once

#include <memory>
#include <vector>

#include "read/hdf5/file.h"
#include "read/keras/architecture.h"

namespace netlift::keras {

/// Where the values of a model's weights come from.
class WeightSource {
 public:
  virtual ~WeightSource() = default;

  /// Hands over all that is stored for a layer whose weights do not follow from its config.
  virtual std::vector<SourceWeight> take_stored(const Layer& layer) = 0;

  /// Gives every weight that the model's layers declared its values. Fails, naming the layer,
  /// unless the arrays that are left suit them in number and in shape.
  virtual void fill(Layer& model) = 0;
};

/// Weights that are listed in `layer_names` and `weight_names` under `root`, and bound by position.
std::unique_ptr<WeightSource> listed_weights(const Hdf5Content& content, const std::string& root,
                                             const Dialect& dialect);

/// Weights as `.weights.h5` has them, bound by each layer's place in the model.
std::unique_ptr<WeightSource> placed_weights(const Hdf5Content& content, const Layer& model,
                                             const Dialect& dialect);

/// The arrays of `get_weights()` as float32, one after another with no header, as MADlib keeps
/// them.
std::unique_ptr<WeightSource> joined_weights(const files::Path& path, const Dialect& dialect);

/// A declared weight and the layer that it is in.
struct Slot {
  const Layer* layer;
  Weight* weight;
};

/// The weights of a layer and of all that it holds, in the order of its `get_weights()`.
std::vector<Slot> in_layer_order(Layer& layer, int generation);

/// The same, in the order of its `trainable_weights + non_trainable_weights`.
std::vector<Slot> trainable_first(Layer& layer, int generation);

/// Gives the slots the arrays, one for one. A difference in number is blamed on `owner`.
void bind_arrays(const Layer& owner, const std::vector<Slot>& slots,
                 const std::vector<SourceWeight>& arrays);

}  // namespace netlift::keras
