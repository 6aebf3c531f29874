#include "ops/gather_nd.h"

#include <algorithm>
#include <array>

#include "ops/binary.h"
#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

Shape shape_of_slices(const Shape& x, const Shape& indices) {
  const Dim& depth = indices[-1];
  if (!depth.is_number()) return Shape::unranked();
  require(depth.number() <= x.rank(), "indices of shape ", indices, " do not fit the shape ", x);
  return join(indices.part(0, indices.rank() - 1),
              x.part(static_cast<int>(depth.number()), x.rank()));
}

// Calls `visit(offset in x, offset in slices, size)`, all in bytes, for each slice that `indices`
// selects. `slices` holds those slices in order: the output of a gather, or the values to scatter.
template <class Visit>
void for_each_slice(const Tensor& x, const Tensor& indices, const Tensor& slices,
                    bool wraps_negative, Visit visit) {
  const std::int64_t depth = indices.shape().back();
  const std::int64_t count = product(std::span(indices.shape()).first(indices.rank() - 1));
  const std::size_t slice_bytes = product(std::span(x.shape()).subspan(depth)) * size_of(x.dtype());
  const ElementReader<std::int64_t> coordinates(indices);
  for (std::int64_t row = 0; row < count && slices.size() + depth > 0; ++row) {
    std::int64_t slice = 0;
    for (std::int64_t axis = 0; axis < depth; ++axis) {
      const std::int64_t size = x.shape()[axis];
      slice = slice * size + resolve_index(coordinates[row * depth + axis], size, wraps_negative);
    }
    visit(slice * slice_bytes, row * slice_bytes, slice_bytes);
  }
}

}  // namespace

std::vector<DType> GatherND::dtypes(Facts in) const {
  require_integers(in[1], "indices");
  return {in[0].dtype};
}

std::vector<Shape> GatherND::shapes(Facts in) const {
  return {shape_of_slices(in[0].shape, in[1].shape)};
}

void GatherND::run(Inputs in, Outputs out) const {
  for_each_slice(in[0], in[1], out[0], wraps_negative,
                 [&](std::size_t from, std::size_t to, std::size_t size) {
                   std::copy_n(in[0].bytes().data() + from, size, out[0].bytes().data() + to);
                 });
}

std::optional<BinaryFunction> ScatterND::function() const {
  switch (update) {
    case Update::add: return BinaryFunction::add;
    case Update::multiply: return BinaryFunction::multiply;
    case Update::min: return BinaryFunction::minimum;
    case Update::max: return BinaryFunction::maximum;
    default: return std::nullopt;
  }
}

std::vector<DType> ScatterND::dtypes(Facts in) const {
  require_integers(in[1], "indices");
  const std::array operands{&in[0], &in[2]};
  if (const auto combine = function()) return Binary{*combine}.dtypes(Facts(operands));
  return {common_dtype(Facts(operands), 0, 2)};
}

std::vector<Shape> ScatterND::shapes(Facts in) const {
  const Shape slices = shape_of_slices(in[0].shape, in[1].shape);
  require(may_equal(slices, in[2].shape), "the values have the shape ", in[2].shape,
          " but must have ", slices);
  return {in[0].shape};
}

void ScatterND::run(Inputs in, Outputs out) const {
  convert(in[0], out[0]);
  Tensor values = in[2];
  const DType dtype = values.dtype();
  const std::optional<BinaryFunction> combine = function();
  for_each_slice(
      out[0], in[1], values, wraps_negative,
      [&](std::size_t to, std::size_t from, std::size_t size) {
        std::byte* target = out[0].bytes().data() + to;
        std::byte* source = values.bytes().data() + from;
        if (!combine) return void(std::copy_n(source, size, target));
        const std::vector shape{static_cast<std::int64_t>(size / size_of(dtype))};
        std::array slices{Tensor::view(dtype, shape, target), Tensor::view(dtype, shape, source)};
        Binary{*combine}.run(slices, std::span(slices).first(1));
      });
}

}  // namespace netlift::ops
