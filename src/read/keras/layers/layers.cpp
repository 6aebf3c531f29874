#include "read/keras/layers/layers.h"

#include <algorithm>

#include "read/keras/reader.h"

namespace netlift::keras {
namespace {

std::size_t rank_digit(const std::string& type) {
  const std::size_t digit = type.find_first_of("123");
  return digit != std::string::npos && type[digit + 1] == 'D' ? digit : std::string::npos;
}

std::map<std::string_view, LayerFunction> all_layers() {
  std::map<std::string_view, LayerFunction> all;
  for (const LayerTable& family :
       {activation_layers(), attention_layers(), contrast_layers(), convolution_layers(),
        core_layers(), image_layers(), locally_connected_layers(), merging_layers(),
        normalization_layers(), pooling_layers(), preprocessing_layers(), recurrent_layers(),
        reshaping_layers(), spectrogram_layers(), wrapper_layers()}) {
    all.insert(family.begin(), family.end());
  }
  return all;
}

// HDF5 and JSON record no module, so a user's class can have the name of one that Keras has today.
// It shows in being older than Keras's class, or in lacking a setting that Keras's always writes.
struct Namesake {
  std::string_view type;
  Release introduced;
  std::string_view setting;
};

// clang-format off
constexpr Namesake namesakes[] = {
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

bool is_namesake(const Layer& layer, std::string_view pattern, const Dialect& dialect) {
  const auto* found = std::ranges::find(namesakes, pattern, &Namesake::type);
  if (layer.entry["module"] || found == std::end(namesakes)) return false;
  // Every config that Keras writes has "trainable"; one without was written by hand.
  const bool lacks_setting = !found->setting.empty() && layer.config["trainable"].exists() &&
                             !layer.config[found->setting].exists();
  return lacks_setting || dialect.is_surely_before(found->introduced);
}

}  // namespace

LayerFunction layer_function(const Layer& layer, const Dialect& dialect) {
  static const std::map<std::string_view, LayerFunction> table = all_layers();
  if (layer.kind == Layer::Kind::custom) {
    not_supported("the custom class ", layer.type, " is Python code that the file does not hold");
  }
  if (layer.type == "Lambda") not_supported("a Lambda is Python code, which netlift never runs");
  std::string pattern = layer.type;
  if (const std::size_t digit = rank_digit(pattern); digit != std::string::npos) {
    pattern[digit] = '#';
  }
  if (is_namesake(layer, pattern, dialect)) {
    not_supported("this ", layer.type, " is not Keras's own, but a custom class of that name");
  }
  const auto found = table.find(pattern);
  if (found == table.end() || layer.type.find('#') != std::string::npos) {
    not_supported("the class ", layer.type,
                  layer.entry["module"] ? " is not supported" : " is custom or not supported");
  }
  return found->second;
}

std::vector<std::string> supported_layers() {
  std::vector<std::string> names;
  for (const auto& [name, function] : all_layers()) names.emplace_back(name);
  return names;
}

int spatial_rank(const Call& call) { return call.layer.type[rank_digit(call.layer.type)] - '0'; }

}  // namespace netlift::keras
