#pragma once

#include <string>

#include "netlift/model.h"

namespace netlift::pipeline {

/// A guess at a preset. It is only suggested in a refusal, and never applied.
struct LikelyPreset {
  std::string name;
  /// What the guess is based on, such as "its layers".
  std::string evidence;
};

/// The preset with which a model like this one is most often trained.
LikelyPreset likely_preset(const Model& model, const TensorInfo& input);

}  // namespace netlift::pipeline
