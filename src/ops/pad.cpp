#include "ops/pad.h"

#include <algorithm>
#include <cstring>

#include "ops/rules.h"
#include "ops/sources.h"
#include "tensor/elements.h"
#include "tensor/strided.h"

namespace netlift::ops {
namespace {

using Mode = Pad::Mode;

std::int64_t modulo(std::int64_t a, std::int64_t b) { return a - floor_div(a, b) * b; }

void pad_with_constant(Inputs in, Tensor& y) {
  if (has_input(in, 2)) {
    copy_region(in[2], {0, Extents::zeros(y.rank())}, y);
  } else {
    std::ranges::fill(y.bytes(), std::byte{});
  }
  const ElementReader<std::int64_t> amounts(in[1]);
  Extents kept = in[0].shape();
  Region source{0, strides_of(in[0].shape())};
  Region target{0, strides_of(y.shape())};
  for (int axis = 0; axis < y.rank(); ++axis) {
    const std::int64_t added = std::max<std::int64_t>(amounts[2 * axis], 0);
    const std::int64_t removed = std::max<std::int64_t>(-amounts[2 * axis], 0);
    kept[axis] = std::min(kept[axis] - removed, y.shape()[axis] - added);
    if (kept[axis] <= 0) return;
    source.offset += removed * source.strides[axis];
    target.offset += added * target.strides[axis];
  }
  copy_region(kept, in[0], source, y, target);
}

}  // namespace

std::int64_t padding_source(Mode mode, std::int64_t index, std::int64_t size) {
  if (mode == Mode::wrap) return modulo(index, size);
  if (mode == Mode::edge || size == 1) return std::clamp<std::int64_t>(index, 0, size - 1);
  const std::int64_t period = mode == Mode::reflect ? 2 * size - 2 : 2 * size;
  const std::int64_t phase = modulo(index, period);
  return phase < size ? phase : period - phase - (mode == Mode::reflect ? 0 : 1);
}

std::vector<DType> Pad::dtypes(Facts in) const {
  if (in.has(2)) {
    require(in[2].dtype == in[0].dtype, "the input is ", in[0].dtype, " but the fill is ",
            in[2].dtype);
  }
  return {in[0].dtype};
}

std::vector<Shape> Pad::shapes(Facts in) const {
  require(!in.has(2) || may_equal(in[2].shape.size(), 1), "the fill must be one value");
  std::vector<Dim> dims = in[0].shape.dims();
  const std::vector<Dim> amounts = sizes_in(in[1], 2 * dims.size(), "paddings");
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const Dim& before = amounts[2 * axis];
    require(!before.is_number() || before.number() > -Tensor::max_bytes, "the padding ", before,
            " is too large");
    const Dim padded = dims[axis] + before + amounts[2 * axis + 1];
    require(mode == Mode::constant || dims[axis] != 0 || may_equal(padded, 0),
            "an empty axis has no elements to repeat");
    dims[axis] = padded;
  }
  return {dims};
}

void Pad::run(Inputs in, Outputs out) const {
  if (mode == Mode::constant) return pad_with_constant(in, out[0]);
  const ElementReader<std::int64_t> amounts(in[1]);
  const Extents strides = strides_of(in[0].shape());
  const std::size_t size = size_of(in[0].dtype());
  std::byte* target = out[0].bytes().data();
  for_each_position(out[0].shape(), [&](const Extents& position) {
    std::int64_t at = 0;
    for (int axis = 0; axis < position.size(); ++axis) {
      at += padding_source(mode, position[axis] - amounts[2 * axis], in[0].shape()[axis]) *
            strides[axis];
    }
    std::memcpy(target, &in[0].bytes()[at * size], size);
    target += size;
  });
}

}  // namespace netlift::ops
