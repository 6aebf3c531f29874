#include "ops/roi_align.h"

#include <algorithm>
#include <cmath>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

constexpr std::int64_t max_samples = 1 << 12;

struct Tap {
  std::int64_t index;
  double weight;
};

// The two neighbours of every sample in one bin, along one axis. Positions are float32, as in the
// frameworks, because their rounding decides how many samples there are.
std::vector<Tap> taps_in_bin(const RoiAlign& op, double from, double to, std::int64_t bin,
                             std::int64_t bins, std::int64_t size) {
  const float offset = op.half_pixel ? 0.5F : 0.0F;
  const float begin = static_cast<float>(from) * op.scale - offset;
  const float span = static_cast<float>(to) * op.scale - offset - begin;
  const float step = (op.half_pixel ? span : std::max(span, 1.0F)) / static_cast<float>(bins);
  const float count = op.samples > 0 ? static_cast<float>(op.samples) : std::ceil(step);
  require(std::isfinite(step) && count <= max_samples, "a box from ", from, " to ", to,
          " is too large");
  std::vector<Tap> taps;
  for (int sample = 0; static_cast<float>(sample) < count; ++sample) {
    const float position =
        begin + static_cast<float>(bin) * step + (static_cast<float>(sample) + 0.5F) * step / count;
    const double weight = position >= -1 && position <= static_cast<float>(size) ? 1 : 0;
    const double inside = std::clamp<double>(position, 0, static_cast<double>(size - 1));
    const auto first = static_cast<std::int64_t>(inside);
    const double fraction = inside - static_cast<double>(first);
    taps.push_back({first, weight * (1 - fraction)});
    taps.push_back({std::min(first + 1, size - 1), weight * fraction});
  }
  return taps;
}

}  // namespace

std::int64_t image_of_box(Inputs in, std::int64_t box) {
  const std::int64_t image = ElementReader<std::int64_t>(in[2])[box];
  const std::int64_t batch = in[0].shape()[0];
  require(image >= 0 && image < batch, "there is no image ", image, " in a batch of ", batch);
  return image;
}

std::vector<DType> RoiAlign::dtypes(Facts in) const {
  require_integers(in[2], "images' numbers");
  return {float_dtype(in, 2)};
}

std::vector<Shape> RoiAlign::shapes(Facts in) const {
  const Shape& x = in[0].shape;
  const Shape& boxes = in[1].shape;
  require(x.rank() == 4 && x[1] != 0 && x[2] != 0, "expected images but found ", x);
  require(in[2].shape.rank() == 1 && may_equal(boxes, {in[2].shape[0], 4}), "boxes of shape ",
          boxes, " do not suit image numbers of shape ", in[2].shape);
  require(height > 0 && width > 0, "cannot cut a box into ", height, " by ", width, " bins");
  return {Shape{boxes[0], height, width, x[3]}};
}

void RoiAlign::run(Inputs in, Outputs out) const {
  const std::vector<std::int64_t>& shape = in[0].shape();
  const Extents strides = strides_of(shape);
  const ElementReader<double> x(in[0]);
  const ElementReader<double> boxes(in[1]);
  const ElementWriter<double> y(out[0]);
  std::int64_t y_at = 0;
  for_each_position(std::span(out[0].shape()).first(3), [&](const Extents& bin) {
    const std::int64_t image = image_of_box(in, bin[0]);
    const std::int64_t box = 4 * bin[0];
    const std::vector<Tap> rows =
        taps_in_bin(*this, boxes[box + 1], boxes[box + 3], bin[1], height, shape[1]);
    const std::vector<Tap> columns =
        taps_in_bin(*this, boxes[box], boxes[box + 2], bin[2], width, shape[2]);
    const double count = static_cast<double>(rows.size() * columns.size()) / 4;
    for (std::int64_t channel = 0; channel < shape[3]; ++channel) {
      double sum = 0;
      double largest = -HUGE_VAL;
      for (const Tap& row : rows) {
        for (const Tap& column : columns) {
          const double term =
              row.weight * column.weight *
              x[image * strides[0] + row.index * strides[1] + column.index * strides[2] + channel];
          sum += term;
          largest = std::max(largest, term);
        }
      }
      y.set(y_at++, count == 0 ? 0 : takes_maximum ? largest : sum / count);
    }
  });
}

}  // namespace netlift::ops
