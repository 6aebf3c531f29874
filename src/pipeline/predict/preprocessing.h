#pragma once

#include <string>

#include "cli/commands.h"
#include "io/pictures/input.h"
#include "netlift/model.h"

namespace netlift::cli {

/// How pictures become one of a model's inputs.
struct Preparation {
  /// What was typed or, where nothing was, what is stored with the model.
  PictureRequest steps;
  /// What is done to the pixels before the model gets them.
  io::Preprocessing scaling;
  /// In words, the scaling that `fit` put into the graph; empty if none.
  std::string scaling_in_graph;
  /// True if the model is known to scale pixels of 0 to 255 itself.
  bool is_scaled_inside = false;
};

/// `input` may be an inner tensor. Fails, and suggests a preset, unless the scaling that the model
/// expects was typed, is stored with it, or shows in its graph or its input's dtype.
Preparation preparation_for(const Model& model, const TensorInfo& input,
                            const PictureRequest& typed);

/// As "RGB to BGR, x - 128".
std::string description_of(const io::Preprocessing& scaling);

/// The model with `scaling` as its first step, so that it takes pixels as they are. `layout` is how
/// its one input holds a picture.
Model with_scaling_in_graph(const Model& model, const io::Preprocessing& scaling,
                            const io::PictureLayout& layout);

}  // namespace netlift::cli
