#include "ops/pool.h"

#include <cfloat>
#include <cmath>

#include "ops/convolve.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

// The part of one window that lies on the input rather than on padding: where it starts, and its
// number of elements and their stride along each axis.
struct Overlap {
  std::int64_t first_element;
  Extents counts;
  Extents steps;
  std::int64_t taps_with_padding = 1;
};

Overlap overlap_at(const Extents& position, const WindowGeometries& geometries,
                   const Extents& strides) {
  const int last = position.size() - 1;
  Overlap overlap{position[0] * strides[0] + position[last]};
  for (int axis = 1; axis < last; ++axis) {
    const WindowGeometry& geometry = geometries[axis - 1];
    const std::int64_t start = geometry.source(position[axis], 0);
    const auto taps_before = [&](std::int64_t index) {
      return std::clamp<std::int64_t>(ceil_div(index - start, geometry.dilation), 0,
                                      geometry.kernel);
    };
    overlap.first_element += geometry.source(position[axis], taps_before(0)) * strides[axis];
    overlap.counts.push_back(taps_before(geometry.input) - taps_before(0));
    overlap.steps.push_back(geometry.dilation * strides[axis]);
    overlap.taps_with_padding *= taps_before(geometry.input + geometry.after);
  }
  return overlap;
}

double lowest_finite(DType dtype) {
  switch (dtype) {
    case DType::float16: return -65504;
    case DType::bfloat16: return -0x1.FEp127;
    case DType::float32: return -FLT_MAX;
    default: return -DBL_MAX;
  }
}

}  // namespace

std::vector<DType> Pool::dtypes(Facts in) const {
  // Doubles hold every value of the narrow integers.
  const bool is_narrow_integer = is_integer(in[0].dtype) && size_of(in[0].dtype) <= 4;
  return {kind == Kind::max && is_narrow_integer ? in[0].dtype : float_dtype(in, 1)};
}

std::vector<Shape> Pool::shapes(Facts in) const {
  const Shape& x = in[0].shape;
  require(x.rank() == std::ssize(size) + 2, size.size(), "-D pooling needs an input of ",
          size.size() + 2, " axes, not ", x);
  product(size);  // Fails if the window's number of elements overflows.
  return {join(join({x[0]}, window.output_shape(x.part(1, x.rank() - 1), size)), {x[-1]})};
}

void Pool::run(Inputs in, Outputs out) const {
  WindowGeometries geometries{};
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    geometries[axis] = window.geometry(axis, in[0].shape()[axis + 1], size[axis]);
  }
  const Extents strides = strides_of(in[0].shape());
  const ElementReader<double> x(in[0]);
  const ElementWriter<double> y(out[0]);
  std::int64_t y_at = 0;
  for_each_position(out[0].shape(), [&](const Extents& position) {
    const Overlap overlap = overlap_at(position, geometries, strides);
    double sum = 0;
    const bool holds_zeros = counts_padding && product(overlap.counts) < product(size);
    double largest = !skips_nan ? -HUGE_VAL : holds_zeros ? 0 : lowest_finite(in[0].dtype());
    for_each_position(overlap.counts, [&](const Extents& tap) {
      const double value = x[overlap.first_element + offset_of(tap, overlap.steps)];
      sum += value;
      if (value > largest || (std::isnan(value) && !skips_nan)) largest = value;
    });
    const std::int64_t divisor =
        counts_padding ? overlap.taps_with_padding : product(overlap.counts);
    y.set(y_at++, kind == Kind::max ? largest : sum / static_cast<double>(divisor));
  });
}

}  // namespace netlift::ops
