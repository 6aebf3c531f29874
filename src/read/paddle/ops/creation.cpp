#include <charconv>

#include "ops/range.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

DType dtype_or(OpReader& op, DType fallback) { return op.dtype("dtype").value_or(fallback); }

template <class T>
Tensor parsed(const std::string& digits) {
  T value{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const bool is_whole = error == std::errc() && end == digits.data() + digits.size();
  return is_whole ? Tensor::of<T>({}, {value}) : Tensor();
}

// Paddle also stores the value as text, because a float attribute cannot hold every int64 or
// float64.
Wire fill_value(OpReader& op, DType dtype) {
  const bool has_operand = !op.variables("ValueTensor").empty();
  const Wire value = op.scalar("ValueTensor value", dtype, 0);
  const std::string digits = op.string("str_value", "");
  if (has_operand || digits.empty()) return value;
  Tensor exact = parsed<std::int64_t>(digits);
  if (!exact) exact = parsed<double>(digits);
  require(bool(exact), "\"", digits, "\" is not a number");
  return value.constant(exact.cast(dtype));
}

Wire full(OpReader& op) {
  const Wire value = fill_value(op, dtype_or(op, DType::float32));
  return expand(value, {op.required_sizes("ShapeTensor ShapeTensorList shape")});
}

Wire full_like(OpReader& op) {
  const Wire x = op.any_rank_input();
  return expand(op.scalar("value", dtype_or(op, x.dtype()), 0), {shape_of(x)});
}

Wire full_with_batch(OpReader& op) {
  const Integers shape = op.integers("shape");
  std::vector<Size> sizes(shape.begin(), shape.end());
  sizes[resolve_axis(op.integer("output_dim_idx", 0), static_cast<int>(sizes.size()))] =
      size_of(op.input("Input"), op.integer("input_dim_idx", 0));
  return expand(fill_value(op, dtype_or(op, DType::float32)), sizes);
}

Wire int_array(OpReader& op) {
  return cast(op.required_sizes("value"), dtype_or(op, DType::int64));
}

Wire assign_value(OpReader& op) {
  op.variables("X");
  return reshape(op.scope().constant(op.listed_values().cast(dtype_or(op, DType::float32))),
                 {op.required_sizes("shape")});
}

Wire range(OpReader& op) {
  const DType dtype = dtype_or(op, op.input("Start").dtype());
  return emit(ops::Range{}, {op.scalar("Start", dtype, 0), op.scalar("End", dtype, 0),
                             op.scalar("Step", dtype, 1)});
}

// Returns float64, from ends that are first rounded to `dtype`.
Wire evenly_spaced(OpReader& op, DType dtype) {
  const Wire start = cast(op.scalar("Start", dtype, 0), DType::float64);
  const Wire stop = cast(op.scalar("Stop", dtype, 0), DType::float64);
  const Wire count = op.scalar("Num", DType::int64, 0);
  const Wire gaps = cast(maximum(count - 1, 1), DType::float64);
  return start + (stop - start) * (cast(arange(count), DType::float64) / gaps);
}

Wire linspace_op(OpReader& op) {
  const DType dtype = dtype_or(op, DType::float32);
  return cast(evenly_spaced(op, dtype), dtype);
}

Wire one_hot(OpReader& op) {
  require(!op.flag("allow_out_of_range"), "allow_out_of_range is not supported");
  Wire x = op.input();
  if (op.type() == "one_hot" && !op.is_from_json()) x = squeeze(x, {-1});
  const Wire classes = arange(op.scalar("depth_tensor depth", DType::int64, 0));
  // Looking each class up refuses one that is out of range, as Paddle does.
  const Wire checked = take_nonnegative(classes, x);
  return cast(equal(unsqueeze(checked, {-1}), classes), dtype_or(op, DType::float32));
}

Wire logspace(OpReader& op) {
  const Wire powers =
      power(op.scalar("Base", DType::float64, 10), evenly_spaced(op, DType::float64));
  return cast(powers, dtype_or(op, DType::float32));
}

// Unlike arange, this range includes its end.
Wire closed_range(OpReader& op) {
  const DType dtype = dtype_or(op, op.input("Start").dtype());
  const Wire start = op.scalar("Start", dtype, 0);
  const Wire step = op.scalar("Step", dtype, 1);
  const Wire count = int64((op.scalar("End", dtype, 0) - start) / step) + 1;
  return start + cast(arange(count), dtype) * step;
}

Wire sequence_mask(OpReader& op) {
  const Wire lengths = int64(op.input());
  Wire width = op.scalar("MaxLenTensor maxlen", DType::int64, -1);
  if (!(width.fact().scalar() >= 0))
    width = select(width < 0, reduce_all(Reduction::max, lengths), width);
  return cast(arange(width) < unsqueeze(lengths, {-1}),
              op.dtype("out_dtype").value_or(DType::int64));
}

// Maps indices into a whole table to indices into one shard of it, or else to `ignore_value`.
Wire shard_index(OpReader& op) {
  const Wire x = op.input();
  const auto number = [&](std::string_view name) { return op.scalar(name, x.dtype(), -1); };
  const Wire size = (number("index_num") + number("nshards") - 1) / number("nshards");
  return select(equal(x / size, number("shard_id")), x - x / size * size, number("ignore_value"));
}

Wire meshgrid_op(OpReader& op) {
  op.set_output("Out", meshgrid(op.inputs()));
  return {};
}

}  // namespace

OpFamily creation_ops() {
  return {
      {"fill_constant full", full, ""},
      {"full_with_tensor", full, "value shape"},
      // What an empty tensor holds is arbitrary.
      {"empty", full, "shape"},
      {"full_int_array", int_array},
      {"fill_any_like fill_zeros_like full_like empty_like", full_like, "X value"},
      {"fill_constant_batch_size_like full_batch_size_like", full_with_batch, "Input"},
      {"assign_value", assign_value},
      {"range arange", range, "Start End Step"},
      {"linspace", linspace_op, "Start Stop Num"},
      {"one_hot one_hot_v2", one_hot, "X depth"},
      {"logspace", logspace, "Start Stop Num Base"},
      {"range_v2", closed_range, "Start End Step"},
      {"sequence_mask", sequence_mask, "X maxlen", "Y"},
      {"shard_index", shard_index},
      {"meshgrid", meshgrid_op},
  };
}

}  // namespace netlift::paddle
