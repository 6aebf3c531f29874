#include "ops/slice.h"

#include <algorithm>

#include "ops/rules.h"
#include "ops/sources.h"
#include "tensor/elements.h"
#include "tensor/strided.h"

namespace netlift::ops {
namespace {

std::int64_t resolve_bound(std::int64_t bound, std::int64_t size, std::int64_t step) {
  const std::int64_t shift = step > 0 ? 0 : -1;
  return std::clamp(bound < 0 ? bound + size : bound, shift, size + shift);
}

// Clamps the step so that multiplying by it cannot overflow. That changes no result, because any
// step larger than the axis selects just one element.
std::int64_t step_along(const Slice& slice, std::size_t index) {
  return slice.steps.empty()
             ? 1
             : std::clamp(slice.steps[index], -Tensor::max_bytes, Tensor::max_bytes);
}

Dim sliced_size(const Dim& size, const Dim& begin, const Dim& end, std::int64_t step) {
  if (size.is_number() && begin.is_number() && end.is_number()) {
    const std::int64_t distance = resolve_bound(end.number(), size.number(), step) -
                                  resolve_bound(begin.number(), size.number(), step);
    return std::max<std::int64_t>(ceil_div(step > 0 ? distance : -distance, std::abs(step)), 0);
  }
  // Bounds are clamped, so a free size stays known only where the slice spans all of it.
  const bool spans_all =
      step > 0 ? begin == 0 && (end == Slice::past_last || end == size)
               : (begin == -1 || begin == Slice::past_last) && end == Slice::before_first;
  return spans_all ? ceil_div(size, std::abs(step)) : Dim::unknown();
}

}  // namespace

std::vector<DType> Slice::dtypes(Facts in) const { return {in[0].dtype}; }

std::vector<Shape> Slice::shapes(Facts in) const {
  Shape shape = in[0].shape;
  axis_set(axes, shape.rank());
  require(steps.empty() || steps.size() == axes.size(), "expected ", axes.size(),
          " steps but found ", steps);
  require(std::ranges::count(steps, 0) == 0, "a slice's step cannot be 0");
  const std::vector<Dim> begins = sizes_in(in[1], axes.size(), "beginnings");
  const std::vector<Dim> ends = sizes_in(in[2], axes.size(), "ends");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    shape =
        shape.with(axes[i], sliced_size(shape[axes[i]], begins[i], ends[i], step_along(*this, i)));
  }
  return {shape};
}

Extents Slice::result_sizes(Inputs in) const {
  require(in[1].size() == std::ssize(axes) && in[2].size() == std::ssize(axes), "expected ",
          axes.size(), " beginnings and ends but found ", in[1].shape(), " and ", in[2].shape());
  const ElementReader<std::int64_t> begins(in[1]);
  const ElementReader<std::int64_t> ends(in[2]);
  Extents sizes = in[0].shape();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    std::int64_t& size = sizes[resolve_axis(axes[i], sizes.size())];
    size = sliced_size(size, begins[i], ends[i], step_along(*this, i)).number();
  }
  return sizes;
}

Region sliced_region(const Slice& slice, std::span<const std::int64_t> input, const Tensor& begins,
                     std::span<const std::int64_t> output) {
  const ElementReader<std::int64_t> begin(begins);
  Region source{0, strides_of(input)};
  for (std::size_t i = 0; i < slice.axes.size(); ++i) {
    const int axis = resolve_axis(slice.axes[i], source.strides.size());
    const std::int64_t step = step_along(slice, i);
    source.offset += resolve_bound(begin[i], input[axis], step) * source.strides[axis];
    if (output[axis] > 1) source.strides[axis] *= step;
  }
  return source;
}

void Slice::run(Inputs in, Outputs out) const {
  copy_region(in[0], sliced_region(*this, in[0].shape(), in[1], out[0].shape()), out[0]);
}

}  // namespace netlift::ops
