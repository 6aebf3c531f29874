#pragma once

#include "compose/wire.h"

// Hue, saturation and value, of float pixels whose three channels are the last axis. A hue is a
// fraction of a full turn, from 0 to 1.

namespace netlift {

Wire rgb_to_hsv(Wire rgb);
Wire hsv_to_rgb(Wire hsv);

/// RGB pixels with `turn` added to their hue.
Wire adjust_hue(Wire rgb, Wire turn);

/// RGB pixels with their saturation multiplied by `factor`, up to 1.
Wire adjust_saturation(Wire rgb, Wire factor);

/// Images [..., rows, columns, channels] with each channel's distances from its mean multiplied by
/// `factor`.
Wire adjust_contrast(Wire images, Wire factor);

}  // namespace netlift
