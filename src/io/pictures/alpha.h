#pragma once

#include "io/pictures/picture.h"

namespace netlift::io {

/// True if any pixel is not opaque.
bool has_transparency(const Picture& picture);

/// Composites a picture that has alpha over white or black. The result has no alpha.
Picture blended(const Picture& picture, bool is_over_white);

/// True if dropping alpha would erase the picture, because what is visible has the same colour as
/// the transparent background. Drawing programs save black ink in this way. `colours` are the
/// picture's pixels without alpha.
bool is_drawn_in_alpha(const Picture& picture, const Tensor& colours);

}  // namespace netlift::io
