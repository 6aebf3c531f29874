#include <algorithm>

#include "compose/random.h"
#include "compose/shapes.h"
#include "read/caffe2/ops/table.h"
#include "tensor/extents.h"

namespace netlift::caffe2 {
namespace {

DType dtype_or(OpReader& op, DType fallback) {
  return op.has("dtype") ? dtype_numbered(op.integer("dtype")) : fallback;
}

Wire shaped(OpReader& op, const Tensor& values) {
  const Integers shape = op.integers("shape");
  check_limits(values.dtype(), shape);
  require(product(shape) == values.size(), "the shape ", shape, " takes ", product(shape),
          " values but there are ", values.size());
  return op.workspace().constant(values.reshaped(shape));
}

template <DType usual>
Wire given(OpReader& op) {
  const Tensor values = op.tensor("values");
  require(bool(values), "the values are missing");
  const DType dtype = dtype_or(op, usual);
  return shaped(op, values.dtype() == dtype ? values : values.cast(dtype));
}

Wire given_bytes(OpReader& op) {
  const std::string bytes = op.string("values", "");
  const std::vector<std::uint8_t> values(bytes.begin(), bytes.end());
  return shaped(op, Tensor::copy_of<std::uint8_t>({std::ssize(values)}, values));
}

// The result's sizes are an argument, or follow from the input.
Wire sizes_to_fill(OpReader& op) {
  const Wire none = op.workspace().constant(Tensor(DType::int64, {0}));
  if (op.input_count() == 0) return none.integers(op.integers("shape"));
  const Wire leading = op.flag("input_as_shape") ? op.input() : shape_of(op.input());
  return size_list(leading, {leading, leading.integers(op.integers("extra_shape"))});
}

Wire constant_fill(OpReader& op) {
  const Tensor given = op.tensor("value");
  const DType dtype = dtype_or(op, given ? given.dtype() : DType::float32);
  const Wire value =
      op.workspace().constant(given ? given.reshaped({}).cast(dtype) : Tensor(dtype, {}));
  return expand(value, {sizes_to_fill(op)});
}

// An init net for training gives each weight's shape but no values.
Wire untrained_weight(OpReader& op) {
  op.ignore("mean std min max");
  const Integers shape = op.integers("shape");
  const std::int64_t fan_in = shape.size() < 2 ? 0 : product(std::span(shape).subspan(1));
  return op.workspace().constant(
      op.workspace().recorder.missing_weight(DType::float32, shape, fan_in));
}

// A fill in the predict net draws new numbers on each run.
bool is_in_predict_net(const OpReader& op) {
  return std::ranges::any_of(op.workspace().predict_net.ops,
                             [&](const Operation& other) { return &other == &op.operation(); });
}

Wire gaussian_fill(OpReader& op) {
  if (!is_in_predict_net(op)) return untrained_weight(op);
  return random_normal(sizes_to_fill(op), DType::float32, {}) * op.number("std", 1) +
         op.number("mean", 0);
}

Wire uniform_fill(OpReader& op) {
  if (!is_in_predict_net(op)) return untrained_weight(op);
  const double low = op.number("min", 0);
  return random_uniform(sizes_to_fill(op), DType::float32, {}) * (op.number("max", 1) - low) + low;
}

}  // namespace

OpFamily fill_ops() {
  return {
      {"GivenTensorFill", given<DType::float32>},
      {"GivenTensorFp16Fill", given<DType::float16>},
      {"GivenTensorDoubleFill", given<DType::float64>},
      {"GivenTensorInt16Fill", given<DType::int16>},
      {"GivenTensorIntFill", given<DType::int32>},
      {"GivenTensorInt64Fill", given<DType::int64>},
      {"GivenTensorBoolFill", given<DType::boolean>},
      {"GivenTensorByteStringToUInt8Fill", given_bytes},
      {"ConstantFill", constant_fill},
      {"GaussianFill", gaussian_fill},
      {"UniformFill", uniform_fill},
      {"XavierFill MSRAFill", untrained_weight},
  };
}

}  // namespace netlift::caffe2
