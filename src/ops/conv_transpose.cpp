#include "ops/conv_transpose.h"

#include "ops/convolve.h"

namespace netlift::ops {
namespace {

// The geometry is that of the forward convolution, so its output is this operator's input.
std::optional<std::int64_t> contributor_to(const WindowGeometry& geometry, std::int64_t position,
                                           std::int64_t tap) {
  const std::int64_t offset = position + geometry.before - tap * geometry.dilation;
  if (offset < 0 || offset % geometry.stride != 0 || offset / geometry.stride >= geometry.output) {
    return std::nullopt;
  }
  return offset / geometry.stride;
}

}  // namespace

std::vector<DType> ConvTranspose::dtypes(Facts in) const { return {float_dtype(in, 2)}; }

std::vector<Shape> ConvTranspose::shapes(Facts in) const {
  const Shape& x = in[0].shape;
  const std::vector<std::int64_t> size = checked_kernel_size(x, in[1].shape, groups);
  window.check(size);
  require(output_padding.empty() || output_padding.size() == size.size(), "expected ", size.size(),
          " output paddings but found ", output_padding);
  std::vector<Dim> spatial;
  if (in.has(2)) spatial = sizes_in(in[2], size.size(), "output sizes");
  for (int axis = 0; !in.has(2) && axis < std::ssize(size); ++axis) {
    const Dim reached =
        (x[axis + 1] - 1) * window.stride(axis) + (size[axis] - 1) * window.dilation(axis) + 1;
    spatial.push_back(window.padding != Padding::given
                          ? x[axis + 1] * window.stride(axis)
                          : reached - window.pad_before(axis) - window.pad_after(axis) +
                                (output_padding.empty() ? 0 : output_padding[axis]));
  }
  return {join(join({x[0]}, spatial), {in[1].shape[-1]})};
}

WindowGeometry ConvTranspose::geometry(int axis, std::int64_t input, std::int64_t kernel,
                                       std::int64_t output) const {
  WindowGeometry geometry{
      output, kernel, window.stride(axis), window.dilation(axis), window.pad_before(axis),
      0,      input};
  const std::int64_t reached = (input - 1) * geometry.stride + (kernel - 1) * geometry.dilation + 1;
  const std::int64_t total = std::max<std::int64_t>(reached - output, 0);
  if (window.padding == Padding::same) geometry.before = total / 2;
  if (window.padding == Padding::same_lower) geometry.before = total - total / 2;
  geometry.after = reached - output - geometry.before;
  return geometry;
}

void ConvTranspose::run(Inputs in, Outputs out) const {
  WindowGeometries geometries{};
  for (int axis = 0; axis < in[0].rank() - 2; ++axis) {
    geometries[axis] =
        geometry(axis, in[0].shape()[axis + 1], in[1].shape()[axis], out[0].shape()[axis + 1]);
  }
  convolve(in[0], in[1], groups, geometries, contributor_to, out[0]);
}

Dim ConvTranspose::macs(Facts in, const Shape& /*output*/) const {
  return in[0].shape.part(0, in[0].shape.rank() - 1).size() * in[1].shape.size();
}

}  // namespace netlift::ops
