#pragma once

#include <optional>
#include <string>

#include "io/pictures/normalization.h"
#include "netlift/model.h"
#include "netlift/predict_options.h"
#include "pipeline/common/metadata.h"

namespace netlift::pipeline {

/// How pictures become one of a model's inputs.
struct Preprocessing {
  /// What is done to the pixels before the model gets them.
  io::Normalization normalization;
  /// Each is as the user gave it, or else as it is stored with the model, or else empty.
  std::optional<Resampling> resize;
  std::optional<Background> background;
  /// A description of the normalisation that training put into the graph; empty if there is none.
  std::string normalization_in_graph;
  /// True if the model is known to scale pixels of 0 to 255 itself.
  bool is_scaled_inside = false;
};

/// Works out the preprocessing for `input`, which may be an inner tensor. The normalisation must
/// be in the options or the model's metadata, or show in its graph or its input's dtype. Otherwise
/// this fails and suggests a preset, because a wrong guess would give wrong answers silently.
Preprocessing preprocessing_for(const Model& model, const TensorInfo& input,
                                const PredictOptions& options);

/// The normalisation in a model's metadata: netlift's own entries, or ONNX's standard Image ones.
std::optional<io::Normalization> stored_normalization(const Model& model);

/// The metadata for a model that was trained with `preprocessing`, and whose graph now includes the
/// normalisation. Empty entries replace those of a base model.
Metadata metadata_for(const Preprocessing& preprocessing);

/// A normalisation in words, such as "RGB to BGR, x - 128".
std::string description_of(const io::Normalization& normalization);

}  // namespace netlift::pipeline
