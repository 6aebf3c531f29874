#pragma once

#include <optional>
#include <string>
#include <utility>

#include "io/pictures/input.h"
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

/// Turns pictures into one input of a model, all in the same way.
class PictureFeeder {
 public:
  /// The options must outlive the feeder.
  PictureFeeder(const Model& model, TensorInfo input, const PredictOptions& options)
      : model_(model), input_(std::move(input)), options_(options) {}

  /// For the first picture, a note says what was done to it. `file` names it in notes and errors.
  Tensor tensor_of(const io::Picture& picture, const std::string& file);
  /// The same tensor without the normalisation.
  Tensor plain_pixels_of(const io::Picture& picture) const;

  const TensorInfo& input() const { return input_; }
  /// Valid once `tensor_of` has been called.
  const Preprocessing& preprocessing() const { return preprocessing_; }

 private:
  io::PictureInput converted(const io::Picture& picture,
                             const io::Normalization& normalization) const;

  Model model_;
  TensorInfo input_;
  const PredictOptions& options_;
  Preprocessing preprocessing_;
  bool has_begun_ = false;
};

}  // namespace netlift::pipeline
