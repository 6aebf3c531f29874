#include "ops/resize.h"

#include <algorithm>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

// Nearest neighbours are copied as bytes, so that they suit every dtype.
void copy_along(const Tensor& input, int axis, const Resize::Taps& taps, Tensor& output) {
  const AxisSplit split = split_at(input.shape(), axis);
  const std::size_t slice_bytes = split.inner * size_of(input.dtype());
  std::byte* target = output.bytes().data();
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (const std::int64_t index : taps.indices) {
      target = std::copy_n(input.bytes().data() + (outer * split.length + index) * slice_bytes,
                           slice_bytes, target);
    }
  }
}

void blend_along(const Tensor& input, int axis, const Resize::Taps& taps, Tensor& output) {
  const AxisSplit from = split_at(input.shape(), axis);
  const AxisSplit to = split_at(output.shape(), axis);
  const ElementReader<double> x(input);
  const ElementWriter<double> y(output);
  for (std::int64_t lane = 0; lane < to.lanes(); ++lane) {
    for (std::int64_t i = 0; i < to.length; ++i) {
      double sum = 0;
      for (std::int64_t tap = i * taps.width; tap < (i + 1) * taps.width; ++tap) {
        sum += taps.weights[tap] * x[from.at(lane, taps.indices[tap])];
      }
      y.set(to.at(lane, i), sum);
    }
  }
}

}  // namespace

std::vector<DType> Resize::dtypes(Facts in) const {
  return {method == Method::nearest ? in[0].dtype : float_dtype(in, 1)};
}

std::vector<Shape> Resize::shapes(Facts in) const {
  Shape shape = in[0].shape;
  axis_set(axes, shape.rank());
  const std::vector<Dim> sizes = sizes_in(in[1], axes.size(), "sizes");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    require(shape[axes[i]] != 0 || may_equal(sizes[i], 0), "cannot resize the empty ", shape);
    shape = shape.with(axes[i], sizes[i]);
  }
  return {shape};
}

void Resize::run(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const bool copies = method == Method::nearest;
  Tensor current = in[0];
  for (const std::int64_t given : axes) {
    const int axis = resolve_axis(given, current.rank());
    std::vector<std::int64_t> shape = current.shape();
    shape[axis] = out[0].shape()[axis];
    Tensor next = Tensor::uninitialized(copies ? current.dtype() : DType::float64, shape);
    (copies ? copy_along : blend_along)(current, axis, taps(current.shape()[axis], shape[axis]),
                                        next);
    current = next;
  }
  convert(current, out[0]);
}

}  // namespace netlift::ops
