// Ops on the colours of pixels, whose three channels are the last axis.

#include "compose/color.h"

#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {

Family color_ops() {
  return {
      {"AdjustContrastv2", +[](NodeContext& c) { return adjust_contrast(c[0], c[1]); }},
      {"AdjustHue", +[](NodeContext& c) { return adjust_hue(c[0], c[1]); }},
      {"AdjustSaturation", +[](NodeContext& c) { return adjust_saturation(c[0], c[1]); }},
      {"HSVToRGB", +[](NodeContext& c) { return hsv_to_rgb(c[0]); }},
      {"RGBToHSV", +[](NodeContext& c) { return rgb_to_hsv(c[0]); }},
  };
}

}  // namespace netlift::tensorflow
