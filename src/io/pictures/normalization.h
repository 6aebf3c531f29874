#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netlift::io {

/// What turns pixels from 0 to 255 into a model's values: (pixel - mean) * scale.
struct Preprocessing {
  /// One number for all channels, or one for each in the model's order.
  std::vector<double> mean{0};
  std::vector<double> scale{1};
  /// The model takes blue first.
  bool is_bgr = false;

  bool operator==(const Preprocessing&) const = default;
};

/// The presets, each named after a family in `keras.applications` or one of Keras's modes.
std::vector<std::string> preset_names();

/// A preset by its name, or by a model's in `keras.applications` such as "ResNet50V2".
Preprocessing preset_named(std::string_view name);

/// The arithmetic, as "(x - 127.5) / 127.5".
std::string formula_of(const Preprocessing& preprocessing);

}  // namespace netlift::io
