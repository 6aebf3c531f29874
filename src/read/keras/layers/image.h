#pragma once

#include <string_view>

#include "ops/resize.h"
#include "read/keras/translation/layer_call.h"

namespace netlift::keras {

/// The operator that computes TensorFlow 2's `tf.image.resize` along these axes.
ops::Resize resize_operator(std::string_view method, bool antialias, Axes axes);

/// Keras's Resizing and `keras.ops.image.resize`, which have the same settings but for the size.
Wire resize_images(LayerCall& call, Wire images, std::int64_t height, std::int64_t width);

}  // namespace netlift::keras
