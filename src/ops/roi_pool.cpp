#include "ops/roi_pool.h"

#include <algorithm>
#include <cmath>

#include "ops/roi_align.h"
#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

struct BinExtent {
  std::int64_t begin;
  std::int64_t end;
};

// The arithmetic is float32, as in the frameworks, because its rounding moves the bins' edges.
BinExtent bin_extent(double from, double to, float scale, std::int64_t bin, std::int64_t bins,
                     std::int64_t size) {
  const float first = std::round(static_cast<float>(from) * scale);
  const float last = std::round(static_cast<float>(to) * scale);
  require(std::isfinite(last - first), "a box cannot reach from ", from, " to ", to);
  const float step = std::max(last - first + 1, 1.0F) / static_cast<float>(bins);
  const auto inside = [&](float offset) {
    return static_cast<std::int64_t>(
        std::clamp(static_cast<double>(first) + offset, 0.0, static_cast<double>(size)));
  };
  return {inside(std::floor(static_cast<float>(bin) * step)),
          inside(std::ceil(static_cast<float>(bin + 1) * step))};
}

}  // namespace

std::vector<DType> RoiPool::dtypes(Facts in) const { return RoiAlign{height, width}.dtypes(in); }

std::vector<Shape> RoiPool::shapes(Facts in) const { return RoiAlign{height, width}.shapes(in); }

void RoiPool::run(Inputs in, Outputs out) const {
  const std::vector<std::int64_t>& shape = in[0].shape();
  const ElementReader<double> x(in[0]);
  const ElementReader<double> boxes(in[1]);
  const ElementWriter<double> y(out[0]);
  std::int64_t y_at = 0;
  for_each_position(out[0].shape(), [&](const Extents& at) {
    const std::int64_t image = image_of_box(in, at[0]);
    const std::int64_t box = 4 * at[0];
    const BinExtent rows =
        bin_extent(boxes[box + 1], boxes[box + 3], scale, at[1], height, shape[1]);
    const BinExtent columns = bin_extent(boxes[box], boxes[box + 2], scale, at[2], width, shape[2]);
    double largest = rows.begin < rows.end && columns.begin < columns.end ? -HUGE_VAL : 0;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      for (std::int64_t column = columns.begin; column < columns.end; ++column) {
        largest =
            std::max(largest, x[((image * shape[1] + row) * shape[2] + column) * shape[3] + at[3]]);
      }
    }
    y.set(y_at++, largest);
  });
}

}  // namespace netlift::ops
