#include "compose/color.h"

#include "compose/coordinates.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/require.h"

namespace netlift {
namespace {

struct ColorChannels {
  explicit ColorChannels(Wire x) {
    const Wire count = length_of(x, -1);
    x = with_check(x, equal(count, 3), "it takes three channels");
    first = slice(x, -1, 0, 1);
    second = slice(x, -1, 1, 2);
    third = slice(x, -1, 2, 3);
  }

  Wire first;
  Wire second;
  Wire third;
};

Wire zero_unless_positive(Wire test, Wire x) { return only_where(test > 0, x); }

// The hue is in sixths of a turn. `chroma` is the largest channel less the smallest.
struct Color {
  Wire hue;
  Wire chroma;
  Wire value;

  Wire saturation() const { return zero_unless_positive(value, chroma / value); }
};

Color color_of(Wire rgb) {
  const auto [red, green, blue] = ColorChannels(rgb);
  const Wire value = reduce(Reduction::max, rgb, {-1}, true);
  const Wire chroma = value - reduce(Reduction::min, rgb, {-1}, true);
  const auto is_largest = [&](Wire channel) { return equal(channel, value); };
  const Wire hue =
      select(is_largest(red), (green - blue) / chroma,
             select(is_largest(green), (blue - red) / chroma + 2, (red - green) / chroma + 4));
  const Wire positive = select(hue < 0, hue + 6, hue);
  return {zero_unless_positive(chroma, positive), chroma, value};
}

Wire rgb_of(const Color& color) {
  const auto distance = [&](double hue) { return abs(color.hue - hue); };
  const Wire shares = activate(Activation::relu(1),
                               concat({distance(3) - 1, 2 - distance(2), 2 - distance(4)}, -1));
  return color.value + (shares - 1) * color.chroma;
}

}  // namespace

Wire rgb_to_hsv(Wire rgb) {
  const Color color = color_of(rgb);
  return concat({color.hue / 6, color.saturation(), color.value}, -1);
}

Wire hsv_to_rgb(Wire hsv) {
  const auto [hue, saturation, value] = ColorChannels(hsv);
  return rgb_of({hue * 6, saturation * value, value});
}

Wire adjust_hue(Wire rgb, Wire turn) {
  Color color = color_of(rgb);
  const Wire turned = color.hue + cast(turn, rgb.dtype()) * 6;
  color.hue = turned % turned.scalar(6);
  return rgb_of(color);
}

Wire adjust_saturation(Wire rgb, Wire factor) {
  Color color = color_of(rgb);
  const Wire scaled = color.saturation() * cast(factor, rgb.dtype());
  color.chroma = activate(Activation::relu(1), scaled) * color.value;
  return rgb_of(color);
}

Wire adjust_contrast(Wire images, Wire factor) {
  const Wire means = mean(images, {-3, -2}, true);
  return (images - means) * cast(factor, images.dtype()) + means;
}

}  // namespace netlift
