#pragma once

#include <memory>
#include <vector>

#include "read/hdf5/file.h"
#include "read/keras/config/architecture.h"

namespace netlift::keras {

/// Supplies the values of a model's weights. There is one implementation for each file layout.
class WeightSource {
 public:
  virtual ~WeightSource() = default;

  /// Removes and returns all the arrays stored for a layer whose weights cannot be derived from its
  /// config, such as a custom layer.
  virtual std::vector<SourceWeight> take_raw_weights(const Layer& layer) = 0;

  /// Binds the remaining arrays to the weights that the model's layers have declared. Fails, naming
  /// the layer, if they differ in number or shape.
  virtual void fill(Layer& model) = 0;
};

/// The legacy HDF5 layout: the attributes `layer_names` and `weight_names` under `root` list the
/// arrays, which are bound by position.
std::unique_ptr<WeightSource> legacy_h5_source(const hdf5::Content& content,
                                               const std::string& root, const Dialect& dialect);

/// The layout of `.weights.h5`: an array's path mirrors its layer's position in the model, as in
/// "layers/dense_1/vars/0".
std::unique_ptr<WeightSource> weights_h5_source(const hdf5::Content& content, const Layer& model,
                                                const Dialect& dialect);

/// The arrays of `get_weights()` as float32, one after another with no header, as MADlib stores
/// them.
std::unique_ptr<WeightSource> flat_source(const files::Path& path, const Dialect& dialect);

/// A declared weight that awaits its array, and the layer that owns it.
struct WeightSlot {
  const Layer* layer;
  Weight* weight;
};

/// The weights of a layer and its sublayers, in the order of Keras's `get_weights()`.
std::vector<WeightSlot> in_layer_order(Layer& layer, int major_version);

/// The weights of a layer and its sublayers, in the order of `trainable_weights +
/// non_trainable_weights`.
std::vector<WeightSlot> trainable_first(Layer& layer, int major_version);

/// Binds the arrays to the slots in order, and checks their shapes. If the counts differ, the error
/// names `owner`.
void bind_arrays(const Layer& owner, const std::vector<WeightSlot>& slots,
                 const std::vector<SourceWeight>& arrays);

}  // namespace netlift::keras
