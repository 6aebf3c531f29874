#include "io/pictures/normalization.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "base/fail.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"

namespace netlift::io {
namespace {

enum class Mode : std::uint8_t { none, unit, tf, caffe, torch };

struct Preset {
  std::string_view name;
  Mode mode;
  // Suffixes, separated by spaces, that turn the name into a model's: "resnet" and "50".
  std::string_view variants;
};

// Where the mode is `none`, the model has layers of its own that rescale.
constexpr std::array<Preset, 23> presets{{
    {"none", Mode::none},
    {"unit", Mode::unit},
    {"tf", Mode::tf},
    {"caffe", Mode::caffe},
    {"torch", Mode::torch},
    {"convnext", Mode::none, "tiny small base large xlarge"},
    {"densenet", Mode::torch, "121 169 201"},
    {"efficientnet", Mode::none, "b0 b1 b2 b3 b4 b5 b6 b7"},
    {"efficientnet_v2", Mode::none, "b0 b1 b2 b3 s m l"},
    {"inception_resnet_v2", Mode::tf},
    {"inception_v3", Mode::tf},
    {"mobilenet", Mode::tf},
    {"mobilenet_v2", Mode::tf},
    {"mobilenet_v3", Mode::none, "small large"},
    {"nasnet", Mode::tf, "mobile large"},
    {"regnet", Mode::none,
     "x002 x004 x006 x008 x016 x032 x040 x064 x080 x120 x160 x320 "
     "y002 y004 y006 y008 y016 y032 y040 y064 y080 y120 y160 y320"},
    {"resnet", Mode::caffe, "50 101 152"},
    {"resnet_rs", Mode::none, "50 101 152 200 270 350 420"},
    {"resnet_v2", Mode::tf},
    {"resnet", Mode::tf, "50v2 101v2 152v2"},
    {"vgg16", Mode::caffe},
    {"vgg19", Mode::caffe},
    {"xception", Mode::tf},
}};

bool is_named(const Preset& preset, const std::string& name) {
  const std::string stem = canonical_name(preset.name);
  if (!name.starts_with(stem)) return false;
  return name == stem ||
         text(' ', preset.variants, ' ').find(text(' ', name.substr(stem.size()), ' ')) !=
             std::string::npos;
}

// The numbers are those of Keras's imagenet_utils.preprocess_input.
Normalization normalization_of(Mode mode) {
  switch (mode) {
    case Mode::unit: return {{0}, {1 / 255.0}};
    case Mode::tf: return {{127.5}, {1 / 127.5}};
    case Mode::caffe: return {{103.939, 116.779, 123.68}, {1}, true};
    case Mode::torch:
      return {{255 * 0.485, 255 * 0.456, 255 * 0.406},
              {1 / (255 * 0.229), 1 / (255 * 0.224), 1 / (255 * 0.225)}};
    case Mode::none: break;
  }
  return {};
}

std::string list_of(const std::vector<double>& numbers) {
  std::ostringstream list;
  for (const double number : numbers) list << (list.tellp() > 0 ? ", " : "") << number;
  return numbers.size() == 1 ? list.str() : text('[', list.str(), ']');
}

}  // namespace

std::string canonical_name(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-'; });
  return letters;
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const Preset& preset : presets) {
    if (std::ranges::count(names, preset.name) == 0) names.emplace_back(preset.name);
  }
  return names;
}

Normalization preset_named(std::string_view name) {
  for (const Preset& preset : presets) {
    if (is_named(preset, canonical_name(name))) return normalization_of(preset.mode);
  }
  fail("there is no preprocessing preset named \"", name, "\"", suggestion(name, preset_names()));
}

std::string formula_of(const Normalization& normalization) {
  const auto& [mean, scale, is_bgr] = normalization;
  const bool shifts = mean != std::vector{0.0};
  std::string shifted = shifts ? text("x - ", list_of(mean)) : "x";
  if (scale == std::vector{1.0}) return shifted;
  if (shifts) shifted = text('(', shifted, ')');
  if (std::ranges::any_of(scale, [](double factor) { return factor <= 0 || factor >= 1; })) {
    return text(shifted, " * ", list_of(scale));
  }
  std::vector<double> divisors = scale;
  for (double& divisor : divisors) divisor = 1 / divisor;
  return text(shifted, " / ", list_of(divisors));
}

}  // namespace netlift::io
