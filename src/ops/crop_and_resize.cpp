#include "ops/crop_and_resize.h"

#include <cmath>

#include "ops/roi_align.h"
#include "ops/rules.h"

namespace netlift::ops {
namespace {

// Where a sample lies along one axis: between two pixels, `fraction` of the way to the second.
struct Sample {
  bool is_inside = false;
  std::int64_t before = 0;
  std::int64_t after = 0;
  float fraction = 0;
};

// In float32, as in TensorFlow: rounding decides whether a sample on the edge is inside.
Sample sample_at(std::int64_t index, std::int64_t count, float from, float to, std::int64_t size,
                 bool takes_nearest) {
  const auto last = static_cast<float>(size - 1);
  const float step = count > 1 ? (to - from) * last / static_cast<float>(count - 1) : 0;
  const float position =
      count > 1 ? from * last + static_cast<float>(index) * step : 0.5F * (from + to) * last;
  if (!(position >= 0 && position <= last)) return {};
  const float before = takes_nearest ? std::round(position) : std::floor(position);
  const auto pixel = [&](float at) { return std::min(static_cast<std::int64_t>(at), size - 1); };
  return {true, pixel(before), pixel(std::ceil(position)), takes_nearest ? 0 : position - before};
}

float interpolate(float a, float b, float fraction) {
  return fraction == 0 ? a : a + (b - a) * fraction;
}

}  // namespace

std::vector<DType> CropAndResize::dtypes(Facts in) const {
  require(common_dtype(in, 0, 2) == DType::float32, "images and boxes must be float32");
  require_integers(in[2], "images' numbers");
  return {DType::float32};
}

std::vector<Shape> CropAndResize::shapes(Facts in) const {
  const Shape& boxes = in[1].shape;
  require(in[0].shape.rank() == 4 && may_equal(boxes, join(in[2].shape, {4})) && boxes.rank() == 2,
          "images of shape ", in[0].shape, ", boxes of shape ", boxes, " and numbers of shape ",
          in[2].shape, " do not suit each other");
  return {join(join({boxes[0]}, sizes_in(in[3], 2, "sizes")), {in[0].shape[3]})};
}

void CropAndResize::run(Inputs in, Outputs out) const {
  const std::vector<std::int64_t>& from = in[0].shape();
  const std::vector<std::int64_t>& to = out[0].shape();
  float* target = out[0].values<float>().data();
  for_each_position(std::span(to).first(3), [&](const Extents& at) {
    const std::int64_t image = image_of_box(in, at[0]);
    const float* box = &in[1].values<float>()[4 * at[0]];
    const Sample y = sample_at(at[1], to[1], box[0], box[2], from[1], takes_nearest);
    const Sample x = sample_at(at[2], to[2], box[1], box[3], from[2], takes_nearest);
    for (std::int64_t channel = 0; channel < to[3]; ++channel) {
      const auto along = [&](std::int64_t row) {
        const float* line =
            &in[0].values<float>()[(image * from[1] + row) * from[2] * from[3] + channel];
        return interpolate(line[x.before * from[3]], line[x.after * from[3]], x.fraction);
      };
      *target++ = y.is_inside && x.is_inside
                      ? interpolate(along(y.before), along(y.after), y.fraction)
                      : static_cast<float>(outside);
    }
  });
}

}  // namespace netlift::ops
