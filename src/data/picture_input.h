#pragma once

#include <string>
#include <vector>

#include "data/picture.h"
#include "data/picture_resize.h"
#include "data/preprocess.h"
#include "netlift/layer.h"

namespace netlift::data {

/// A picture as a model's input, and in words each step that made it so.
struct PictureInput {
  Tensor tensor;
  std::vector<std::string> steps;
};

/// Gives a picture the size, channels and axis order of `input`, then preprocesses it.
/// Fails if the input's shape is not that of a picture.
PictureInput fit_picture(const Picture& picture, const TensorInfo& input,
                         const Preprocessing& preprocessing, Resampling resampling);

}  // namespace netlift::data
