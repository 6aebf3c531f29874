#include "pipeline/predict/likely_preset.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/text/strings.h"

namespace netlift::pipeline {
namespace {

struct PresetClue {
  std::string_view part_of_name;
  std::string_view preset;
};

// Layers that only one family of keras.applications has. The first match wins.
constexpr auto keras_layer_clues = std::to_array<PresetClue>({
    {"conv2block1preactbn", "resnet_v2"},
    {"conv2block1concat", "densenet"},
    {"conv2block13conv", "resnet"},
    {"block2sepconv1", "xception"},
    {"block3conv4", "vgg19"},
    {"block3conv3", "vgg16"},
    {"block351conv", "inception_resnet_v2"},
    {"mixed0", "inception_v3"},
    {"expandedconv", "mobilenet_v2"},
    {"convpw1relu", "mobilenet"},
    {"reductionconv1stem1", "nasnet"},
});

// These hold for TensorFlow's and Keras's models. PyTorch's have the same names, and other presets.
constexpr auto family_clues = std::to_array<PresetClue>({
    {"inceptionresnet", "inception_resnet_v2"},
    {"inception", "inception_v3"},
    {"xception", "xception"},
    {"mobilenetv2", "mobilenet_v2"},
    {"mobilenet", "mobilenet"},
    {"nasnet", "nasnet"},
    {"densenet", "densenet"},
    {"vgg19", "vgg19"},
    {"vgg", "vgg16"},
    {"resnetv2", "resnet_v2"},
    {"resnet50v2", "resnet_v2"},
    {"resnet101v2", "resnet_v2"},
    {"resnet152v2", "resnet_v2"},
    {"resnet", "resnet"},
});

constexpr auto any_layout_clues = std::to_array<PresetClue>({{"yolo", "unit"}, {"caffe", "caffe"}});

std::string without_punctuation(const std::string& name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-'; });
  return letters;
}

std::optional<std::string> preset_among(std::span<const PresetClue> clues,
                                        const std::string& names) {
  const auto found = std::ranges::find_if(
      clues, [&](const PresetClue& clue) { return names.find(clue.part_of_name) != names.npos; });
  return found != clues.end() ? std::optional(std::string(found->preset)) : std::nullopt;
}

}  // namespace

LikelyPreset likely_preset(const Model& model, const TensorInfo& input) {
  const std::vector<std::int64_t> shape = input.shape.value_or(std::vector<std::int64_t>{3});
  // The other presets are ImageNet's, whose pictures have colour.
  if (std::ranges::count(shape, 3) == 0) return {"unit", "its input's shape"};

  const std::string own_name = without_punctuation(model.name());
  std::string layers;
  for (const Layer& layer : model.layers()) layers += without_punctuation(layer.name) + ' ';
  if (const auto preset = preset_among(keras_layer_clues, layers)) return {*preset, "its layers"};
  if (const auto preset = preset_among(any_layout_clues, own_name)) return {*preset, "its name"};
  if (lower_case(model.format() + model.saved_with()).find("caffe") != std::string::npos) {
    return {"caffe", "its format"};
  }
  const bool is_channels_first = shape.size() >= 3 && shape.end()[-3] == 3 && shape.back() != 3;
  if (is_channels_first && model.format() != "keras") {
    const std::int64_t height = shape.end()[-2];
    // PaddleOCR's recognisers take wide strips of these heights, scaled to -1..1.
    const bool takes_lines_of_text =
        (height == 32 || height == 48) && (shape.back() == free_size || shape.back() > 2 * height);
    return {takes_lines_of_text ? "tf" : "torch", "its format and layout"};
  }
  if (const auto preset = preset_among(family_clues, own_name)) return {*preset, "its name"};
  if (const auto preset = preset_among(family_clues, layers)) return {*preset, "its layers"};
  return {"unit", "its format and layout"};
}

}  // namespace netlift::pipeline
