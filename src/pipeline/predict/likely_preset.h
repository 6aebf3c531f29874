#pragma once

#include <string>

#include "netlift/model.h"

namespace netlift::cli {

/// A guess, which is only ever shown to the user.
struct LikelyPreset {
  std::string name;
  /// What it rests on, as "its layers' names".
  std::string evidence;
};

/// The preset with which a model like this one is most often trained.
LikelyPreset likely_preset(const Model& model, const TensorInfo& input);

}  // namespace netlift::cli
