#include "ops/conv.h"

#include "ops/convolve.h"

namespace netlift::ops {
namespace {

std::optional<std::int64_t> source_of(const WindowGeometry& geometry, std::int64_t position,
                                      std::int64_t tap) {
  const std::int64_t index = geometry.source(position, tap);
  if (index < 0 || index >= geometry.input) return std::nullopt;
  return index;
}

}  // namespace

std::vector<DType> Conv::dtypes(Facts in) const { return {float_dtype(in, 2)}; }

std::vector<Shape> Conv::shapes(Facts in) const {
  const Shape& kernel = in[1].shape;
  if (!kernel.is_ranked()) return {kernel};
  const Shape x = in[0].shape.is_ranked() ? in[0].shape : Shape::unknown(kernel.rank());
  const std::vector<std::int64_t> size = checked_kernel_size(x, kernel, groups);
  return {join(join({x[0]}, window.output_shape(x.part(1, x.rank() - 1), size)), {kernel[-1]})};
}

void Conv::run(Inputs in, Outputs out) const {
  WindowGeometries geometries{};
  for (int axis = 0; axis < in[0].rank() - 2; ++axis) {
    geometries[axis] = window.geometry(axis, in[0].shape()[axis + 1], in[1].shape()[axis]);
  }
  convolve(in[0], in[1], groups, geometries, source_of, out[0]);
}

Dim Conv::macs(Facts in, const Shape& output) const {
  return output.part(0, output.rank() - 1).size() * in[1].shape.size();
}

}  // namespace netlift::ops
