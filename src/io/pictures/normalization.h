#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netlift::io {

/// How pixels from 0 to 255 become a model's values: (pixel - mean) * scale.
struct Normalization {
  /// One number for all channels, or one for each in the model's order.
  std::vector<double> mean{0};
  std::vector<double> scale{1};
  /// The model takes blue first.
  bool is_bgr = false;

  bool operator==(const Normalization&) const = default;
};

/// A name without letter case and separators, which differ between Keras's module (mobilenet_v2)
/// and its class (MobileNetV2).
std::string canonical_name(std::string_view name);

/// The presets, each named after a family in `keras.applications` or one of Keras's modes.
std::vector<std::string> preset_names();

/// A preset by its name, or by a model's in `keras.applications` such as "ResNet50V2".
Normalization preset_named(std::string_view name);

/// The arithmetic, as "(x - 127.5) / 127.5".
std::string formula_of(const Normalization& normalization);

}  // namespace netlift::io
