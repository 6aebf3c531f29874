#pragma once

#include <string>
#include <utility>

#include "io/pictures/input.h"
#include "pipeline/predict/preprocessing.h"

namespace netlift::pipeline {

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
