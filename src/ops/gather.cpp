#include "ops/gather.h"

#include <algorithm>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {

std::vector<DType> Gather::dtypes(Facts in) const {
  require_integers(in[1], "indices");
  return {in[0].dtype};
}

std::vector<Shape> Gather::shapes(Facts in) const {
  const Shape& x = in[0].shape;
  const Shape& indices = in[1].shape;
  const int at = resolve_axis(axis, x.rank());
  require(batch_axes <= at && may_equal(x.part(0, batch_axes), indices.part(0, batch_axes)),
          "the first ", batch_axes, " axes of ", x, " and ", indices, " cannot be paired");
  return {join(join(x.part(0, at), indices.part(batch_axes, indices.rank())),
               x.part(at + 1, x.rank()))};
}

void Gather::run(Inputs in, Outputs out) const {
  const AxisSplit split = split_at(in[0].shape(), resolve_axis(axis, in[0].rank()));
  const std::int64_t batches = product(std::span(in[0].shape()).first(batch_axes));
  const std::int64_t count = product(std::span(in[1].shape()).subspan(batch_axes));
  const std::size_t slice_bytes = split.inner * size_of(in[0].dtype());
  const ElementReader<std::int64_t> indices(in[1]);
  std::byte* target = out[0].bytes().data();
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    const std::int64_t first = outer / (split.outer / batches) * count;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t index = resolve_index(indices[first + i], split.length, wraps_negative);
      const std::byte* source = in[0].bytes().data() + (outer * split.length + index) * slice_bytes;
      target = std::copy_n(source, slice_bytes, target);
    }
  }
}

std::vector<DType> GatherElements::dtypes(Facts in) const { return Gather{}.dtypes(in); }

std::vector<Shape> GatherElements::shapes(Facts in) const {
  const Shape& x = in[0].shape;
  const Shape& indices = in[1].shape;
  bool fits = x.rank() == indices.rank();
  for (int i = 0; fits && i < x.rank(); ++i) {
    fits = i == resolve_axis(axis, x.rank()) || !x[i].is_number() || !indices[i].is_number() ||
           indices[i].number() <= x[i].number();
  }
  require(fits, "indices of shape ", indices, " do not fit an input of shape ", x);
  return {indices};
}

void GatherElements::run(Inputs in, Outputs out) const {
  const int at = resolve_axis(axis, in[0].rank());
  const Extents strides = strides_of(in[0].shape());
  const std::size_t size = size_of(in[0].dtype());
  const ElementReader<std::int64_t> indices(in[1]);
  std::int64_t next = 0;
  for_each_position(in[1].shape(), [&](Extents position) {
    position[at] = resolve_index(indices[next], in[0].shape()[at], true);
    std::copy_n(&in[0].bytes()[offset_of(position, strides) * size], size,
                &out[0].bytes()[next++ * size]);
  });
}

}  // namespace netlift::ops
