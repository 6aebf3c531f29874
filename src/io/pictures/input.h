#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/pictures/normalization.h"
#include "io/pictures/picture.h"
#include "netlift/layer.h"
#include "netlift/picture.h"

namespace netlift::io {

/// In the order of the enumeration.
inline constexpr std::array<std::string_view, 3> background_names{"white", "black", "none"};

/// How a model's input holds a picture.
struct PictureLayout {
  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;
  bool is_channels_first;
  /// The shape of the input's tensor, with no free size left.
  std::vector<std::int64_t> shape;
};

/// Fails if the input's shape is not that of a picture.
PictureLayout picture_layout(const Picture& picture, const TensorInfo& input);

/// A picture as a model's input, and a description of each step that was applied to it.
struct PictureInput {
  Tensor tensor;
  std::vector<std::string> steps;
};

/// Gives a picture the size, channels and axis order of `input`, then normalises it. With no
/// `background` alpha is dropped, but a picture that this would erase is refused.
PictureInput picture_to_input(const Picture& picture, const TensorInfo& input,
                              const Normalization& normalization, Resampling resampling,
                              std::optional<Background> background = {});

}  // namespace netlift::io
