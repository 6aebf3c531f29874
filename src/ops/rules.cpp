#include "ops/rules.h"

#include "tensor/elements.h"

namespace netlift::ops {

DType common_dtype(Facts in, int begin, int end) {
  const DType dtype = in[begin].dtype;
  for (int index = begin + 1; index < end; ++index) {
    require(in[index].dtype == dtype, "the operands are ", dtype, " and ", in[index].dtype,
            " but must have one dtype");
  }
  return dtype;
}

DType float_dtype(Facts in, int count) {
  const DType dtype = common_dtype(in, 0, count);
  require(is_float(dtype), "expected floats but the input is ", dtype);
  return dtype;
}

void require_integers(const Fact& input, std::string_view what) {
  require(is_integer(input.dtype), "the ", what, " are ", input.dtype, " but must be integers");
}

void require_condition(const Fact& input) {
  require(input.dtype == DType::boolean, "the condition is ", input.dtype, " but must be bool");
}

AxisSet axis_set(std::span<const std::int64_t> axes, int rank) {
  require(std::cmp_less_equal(rank, Tensor::max_rank), "a tensor has at most ", Tensor::max_rank,
          " axes, not ", rank);
  AxisSet set;
  for (const std::int64_t axis : axes) set.set(resolve_axis(axis, rank));
  require(set.count() == axes.size(), "the axes ", axes, " name one twice");
  return set;
}

std::vector<Dim> sizes_in(const Fact& input, std::size_t count, std::string_view what) {
  if (!input.shape.is_fixed()) return std::vector<Dim>(count, Dim::unknown());
  std::vector<Dim> dims = input.dims();
  require(dims.size() == count, "expected ", count, " ", what, " but found ", dims.size());
  return dims;
}

std::int64_t resolve_index(std::int64_t index, std::int64_t size, bool wraps_negative) {
  require(index >= (wraps_negative ? -size : 0) && index < size, "the index ", index,
          " is out of range for ", size, " entries");
  return index < 0 ? index + size : index;
}

void set_output(const Tensor& result, Tensor& output) {
  if (!output) {
    // The result may be an input, whose memory the runtime will reuse.
    output = result.dtype() == DType::list ? result : result.clone();
    return;
  }
  require(result.shape() == output.shape(), "a result has the shape ", result.shape(), " but ",
          output.shape(), " was declared");
  convert(result, output);
}

AxisPartition partition(const Tensor& tensor, std::span<const std::int64_t> axes) {
  const AxisSet set = axis_set(axes, tensor.rank());
  AxisPartition parts{tensor.shape(), tensor.shape()};
  for (int axis = 0; axis < tensor.rank(); ++axis) (set[axis] ? parts.kept : parts.taken)[axis] = 1;
  return parts;
}

}  // namespace netlift::ops
