#pragma once

#include "io/pictures/picture.h"

namespace netlift::io {

/// True if any pixel is not opaque.
bool has_transparency(const Picture& picture);

/// The picture over white or black, with no alpha. It must have alpha.
Picture blended(const Picture& picture, bool is_over_white);

/// True if most of what is visible in `picture` cannot be told from its transparent ground in
/// `colours`, which are its pixels without alpha. Drawing programs save black ink in this way.
bool is_drawn_in_alpha(const Picture& picture, const Tensor& colours);

}  // namespace netlift::io
