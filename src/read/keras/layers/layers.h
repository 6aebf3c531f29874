#pragma once

#include <vector>

#include "read/common/operator_table.h"
#include "read/keras/layers/masks.h"
#include "read/keras/translation/layer_call.h"

namespace netlift::keras {

/// Translates one call of a layer.
using LayerBuilder = KerasTensors (*)(LayerCall&);

/// Layer classes by name. "Conv#D" stands for Conv1D, Conv2D and Conv3D.
using LayerEntries = std::vector<OperatorEntry<LayerBuilder>>;

// Each family is defined in the file of its name.
LayerEntries activation_layers();
LayerEntries attention_layers();
LayerEntries contrast_layers();
LayerEntries convolution_layers();
LayerEntries core_layers();
LayerEntries image_layers();
LayerEntries locally_connected_layers();
LayerEntries merging_layers();
LayerEntries normalization_layers();
LayerEntries pooling_layers();
LayerEntries preprocessing_layers();
LayerEntries recurrent_layers();
LayerEntries reshaping_layers();
LayerEntries spectrogram_layers();
LayerEntries wrapper_layers();

/// Fails as unsupported for a custom layer, or for one of Keras's that no family has.
LayerBuilder layer_builder(const Layer& layer, const Dialect& dialect);

/// The digit in a class name such as Conv2D.
int spatial_rank(const LayerCall& call);

}  // namespace netlift::keras
