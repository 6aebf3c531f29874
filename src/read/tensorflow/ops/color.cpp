// Ops on the colours of pixels, whose three channels are the last axis.

#include "compose/color.h"

#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {

Table color_ops() {
  return {
      {"AdjustContrastv2", +[](NodeContext& c) { return ops::adjust_contrast(c[0], c[1]); }},
      {"AdjustHue", +[](NodeContext& c) { return ops::adjust_hue(c[0], c[1]); }},
      {"AdjustSaturation", +[](NodeContext& c) { return ops::adjust_saturation(c[0], c[1]); }},
      {"HSVToRGB", +[](NodeContext& c) { return ops::hsv_to_rgb(c[0]); }},
      {"RGBToHSV", +[](NodeContext& c) { return ops::rgb_to_hsv(c[0]); }},
  };
}

}  // namespace netlift::tensorflow
