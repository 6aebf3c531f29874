#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/pictures/picture.h"
#include "io/pictures/preprocess.h"
#include "io/pictures/resize.h"
#include "netlift/layer.h"

namespace netlift::io {

/// What shows through where a picture is transparent.
enum class Background : std::uint8_t {
  unsaid,  // As `none`, but a picture whose content that would erase is refused.
  none,    // Alpha is dropped, as in Pillow's `convert`.
  white,
  black,
};

/// How an input holds a picture.
struct PictureLayout {
  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;
  bool is_channels_first;
  std::vector<std::int64_t> shape;
};

/// Fails if the input's shape is not that of a picture.
PictureLayout picture_layout(const Picture& picture, const TensorInfo& input);

/// A picture as a model's input, and in words each step that made it so.
struct PictureInput {
  Tensor tensor;
  std::vector<std::string> steps;
};

/// Gives a picture the size, channels and axis order of `input`, then preprocesses it.
PictureInput fit_picture(const Picture& picture, const TensorInfo& input,
                         const Preprocessing& preprocessing, Resampling resampling,
                         Background background = Background::unsaid);

}  // namespace netlift::io
