#include "read/keras/layers/layers.h"

#include <algorithm>

#include "read/keras/reader.h"

namespace netlift::keras {
namespace {

// The position of the digit in a class name such as Conv2D, or npos.
std::size_t rank_digit(const std::string& type) {
  const std::size_t digit = type.find_first_of("123");
  return digit != std::string::npos && type[digit + 1] == 'D' ? digit : std::string::npos;
}

const auto& table() {
  static const OperatorTable<OperatorEntry<LayerBuilder>> layers{
      activation_layers(),        attention_layers(),     contrast_layers(),
      convolution_layers(),       core_layers(),          image_layers(),
      locally_connected_layers(), merging_layers(),       normalization_layers(),
      pooling_layers(),           preprocessing_layers(), recurrent_layers(),
      reshaping_layers(),         spectrogram_layers(),   wrapper_layers()};
  return layers;
}

// HDF5 and JSON files record no module, so a user's class may have the same name as one that Keras
// added later. Two things reveal it: the file is older than Keras's class, or the config lacks a
// setting that Keras's class always writes.
struct BuiltInClass {
  std::string_view type;
  Release introduced;
  std::string_view setting;
};

// clang-format off
constexpr BuiltInClass contested_classes[] = {
    {"Attention", {2, 2, 4}, "use_scale"}, {"AdditiveAttention", {2, 2, 4}, "use_scale"},
    {"MultiHeadAttention", {2, 4}, "key_dim"}, {"LayerNormalization", {2, 2, 4}, "axis"},
    {"Normalization", {2, 2, 4}, "axis"}, {"Rescaling", {}, "scale"}, {"Softmax", {2, 1, 3}, "axis"},
    {"ReLU", {2, 1, 6}, "max_value"}, {"UnitNormalization", {2, 9}, "axis"},
    {"GroupNormalization", {2, 11}, "groups"}, {"Identity", {2, 12}},
    {"SpectralNormalization", {2, 13}, "power_iterations"}, {"Resizing", {2, 2, 4}, "interpolation"},
    {"RMSNormalization", {3, 9}, "epsilon"}, {"TernaryDense", {3, 16}, "threshold"},
    {"GroupQueryAttention", {3}}, {"GroupedQueryAttention", {3}}, {"Pipeline", {3}},
    {"MelSpectrogram", {3}}, {"STFTSpectrogram", {3}}, {"AutoContrast", {3}}, {"Equalization", {3}},
    {"Solarization", {3}}, {"AdaptiveAveragePooling#D", {3, 13}}, {"AdaptiveMaxPooling#D", {3, 13}},
};
// clang-format on

bool is_custom_with_built_in_name(const Layer& layer, std::string_view pattern,
                                  const Dialect& dialect) {
  const auto* found = std::ranges::find(contested_classes, pattern, &BuiltInClass::type);
  if (layer.entry["module"] || found == std::end(contested_classes)) return false;
  // Keras always writes "trainable". A config without it was written by hand, and may omit any
  // setting.
  const bool lacks_setting = !found->setting.empty() && layer.config["trainable"].exists() &&
                             !layer.config[found->setting].exists();
  return lacks_setting || dialect.is_surely_before(found->introduced);
}

}  // namespace

LayerBuilder layer_builder(const Layer& layer, const Dialect& dialect) {
  if (layer.kind == Layer::Kind::custom) {
    not_supported("the custom class ", layer.type, " is Python code that the file does not hold");
  }
  if (layer.type == "Lambda") not_supported("a Lambda is Python code, which netlift never runs");
  std::string pattern = layer.type;
  if (const std::size_t digit = rank_digit(pattern); digit != std::string::npos) {
    pattern[digit] = '#';
  }
  if (is_custom_with_built_in_name(layer, pattern, dialect)) {
    not_supported("this ", layer.type, " is not Keras's own, but a custom class of that name");
  }
  const auto* found = table().find(pattern);
  if (found == nullptr || layer.type.find('#') != std::string::npos) {
    not_supported("the class ", layer.type,
                  layer.entry["module"] ? " is not supported" : " is custom or not supported");
  }
  return found->build;
}

std::vector<std::string> supported_layers() { return table().names(); }

int spatial_rank(const LayerCall& call) {
  return call.layer.type[rank_digit(call.layer.type)] - '0';
}

}  // namespace netlift::keras
