#pragma once

#include "compose/wire.h"

// Hue, saturation and value, of float pixels whose three channels are the last axis. A hue is a
// share of a full turn.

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

// Old spellings, until their callers have moved.
namespace netlift::ops {
using netlift::adjust_contrast;
using netlift::adjust_hue;
using netlift::adjust_saturation;
using netlift::hsv_to_rgb;
using netlift::rgb_to_hsv;
}  // namespace netlift::ops
