#pragma once

#include <string>
#include <utility>

#include "cli/preparation.h"

namespace netlift::cli {

/// Turns pictures into one input of a model, all in the same way.
class PictureFeeder {
 public:
  PictureFeeder(const Model& model, TensorInfo input, PictureRequest typed)
      : model_(model), input_(std::move(input)), typed_(std::move(typed)) {}

  /// What was done to the first picture goes to standard error.
  Tensor tensor_of(const io::Picture& picture, const std::string& file);
  /// The same tensor with its pixels as they are.
  Tensor unscaled(const io::Picture& picture) const;

  const TensorInfo& input() const { return input_; }
  /// It is found at the first picture.
  const Preparation& preparation() const { return preparation_; }

 private:
  io::PictureInput fitted(const io::Picture& picture, const io::Preprocessing& scaling) const;

  Model model_;
  TensorInfo input_;
  PictureRequest typed_;
  Preparation preparation_;
  bool has_begun_ = false;
};

}  // namespace netlift::cli
