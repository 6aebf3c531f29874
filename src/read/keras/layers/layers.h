#pragma once

#include <string_view>
#include <vector>

#include "read/keras/call.h"

namespace netlift::keras {

using LayerFunction = Flows (*)(Call&);

/// Layer classes by name. "Conv#D" stands for Conv1D, Conv2D and Conv3D.
using LayerTable = std::vector<std::pair<std::string_view, LayerFunction>>;

// Each family is the file of its name.
LayerTable activation_layers();
LayerTable attention_layers();
LayerTable contrast_layers();
LayerTable convolution_layers();
LayerTable core_layers();
LayerTable image_layers();
LayerTable locally_connected_layers();
LayerTable merging_layers();
LayerTable normalization_layers();
LayerTable pooling_layers();
LayerTable preprocessing_layers();
LayerTable recurrent_layers();
LayerTable reshaping_layers();
LayerTable spectrogram_layers();
LayerTable wrapper_layers();

/// Throws NotSupported for a layer that is not Keras's own, or that no table has.
LayerFunction layer_function(const Layer& layer, const Dialect& dialect);

/// The digit in a class name such as Conv2D.
int spatial_rank(const Call& call);

}  // namespace netlift::keras
