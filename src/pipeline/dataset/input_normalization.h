#pragma once

#include "io/pictures/input.h"
#include "netlift/model.h"

namespace netlift::pipeline {

/// The model with `normalization` as its first layer, so that it takes plain pixels from any
/// program. `layout` is how its one input holds a picture.
Model with_normalization_in_graph(const Model& model, const io::Normalization& normalization,
                                  const io::PictureLayout& layout);

}  // namespace netlift::pipeline
