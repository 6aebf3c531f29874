// Functions that make a tensor from sizes, bounds or class numbers.

#include <cmath>
#include <numbers>

#include "ops/range.h"
#include "read/keras/functions/arguments.h"
#include "tensor/elements.h"

namespace netlift::keras::functions {
namespace {

Wire scalar_of(Arguments& in, DType dtype, double value) {
  Graph& graph = in.call.graph();
  return {graph, graph.add_constant(filled(dtype, {}, value))};
}

Function filled_like(double value) {
  return [=](Arguments& in) {
    in.settings.ignore({"optimize"});
    const DType dtype = in.dtype(in.get(1, {"dtype"}), in.x().dtype());
    return ops::spread_like(scalar_of(in, dtype, value), in.x());
  };
}

Flows full_like(Arguments& in) {
  const DType dtype = in.dtype(in.get(2, {"dtype"}), in.dtype_of(in.first()));
  return ops::spread_like(cast(in.tensor(in.get(1, {"fill_value"}), dtype), dtype), in.x());
}

Function filled_with(double value) {
  return [=](Arguments& in) {
    const DType dtype = in.dtype(in.settings["dtype"], DType::float32);
    return expand(scalar_of(in, dtype, value), in.sizes(in.get(0, {})));
  };
}

// Keras once passed the shape as the first argument.
Flows full(Arguments& in) {
  const Json shape = in.settings["shape"];
  const DType dtype = in.dtype(in.get(2, {"dtype"}), DType::float32);
  return expand(cast(in.tensor(in.get(shape ? 0 : 1, {"fill_value"})), dtype),
                in.sizes(shape ? shape : in.get(0, {})));
}

Flows eye(Arguments& in) {
  const Wire rows = in.tensor(in.first());
  const Wire columns = in.settings["num_columns"] ? in.tensor(in.settings["num_columns"]) : rows;
  const Wire ones =
      equal(diagonal_numbers(cast(rows, DType::int64), cast(columns, DType::int64)), 0);
  const Wire matrix = cast(ones, in.dtype(in.settings["dtype"], DType::float32));
  const Json batch = in.settings["batch_shape"];
  return batch ? expand(matrix, {size_list(rows, in.sizes(batch)), 1, 1}) : matrix;
}

Flows range(Arguments& in) {
  const Json first = in.get(0, {});
  const Json limit = in.get(1, {"limit", "stop"});
  const Json step = in.get(2, {"delta", "step"});
  std::vector<Wire> bounds =
      in.promoted({first, limit ? limit : first, step ? step : first}, Numbers::weak);
  const DType dtype = in.dtype(in.settings["dtype"], bounds[0].dtype());
  for (Wire& bound : bounds) bound = cast(bound, dtype);
  if (!limit) bounds[0] = bounds[0].scalar(0);
  if (!step) bounds[2] = bounds[0].scalar(1);
  return emit(ops::Range{}, bounds);
}

// The two bounds of a spacing, as floats.
std::pair<Wire, Wire> spacing_bounds(Arguments& in) {
  const std::vector<Wire> bounds = in.promoted({in.first(), in.get(1, {"stop"})}, Numbers::weak);
  const DType own = is_float(bounds[0].dtype()) ? bounds[0].dtype()
                    : in.is_keras()             ? DType::float32
                                                : DType::float64;
  const DType dtype = in.dtype(in.settings["dtype"], own);
  require(is_float(dtype), "only floats are supported");
  return {widened(cast(bounds[0], dtype)).value, widened(cast(bounds[1], dtype)).value};
}

// The evenly spaced numbers, and the step between them.
std::pair<Wire, Wire> spacing(Arguments& in, Wire start, Wire stop) {
  const Wire count = in.tensor(in.settings["num"], DType::int64);
  const bool has_end = in.settings.flag("endpoint", true);
  const Wire steps = cast(has_end ? count - 1 : count, start.dtype());
  const Wire step = replaced((stop - start) / steps, steps < 1, NAN);
  const Wire numbers = evenly_spaced(start, has_end ? stop : stop - step, count);
  return {move_axis(numbers, 0, in.settings.integer("axis", 0)), step};
}

Flows linspace(Arguments& in) {
  const auto [start, stop] = spacing_bounds(in);
  const auto [numbers, step] = spacing(in, start, stop);
  return in.settings.flag("retstep", false) ? Flows(std::vector{numbers, step}) : Flows(numbers);
}

Flows logspace(Arguments& in) {
  const auto [start, stop] = spacing_bounds(in);
  return power(start.scalar(in.settings.number("base", 10)), spacing(in, start, stop).first);
}

// The signs broadcast from the last axis, wherever the new axis is.
Flows geomspace(Arguments& in) {
  const auto [start, stop] = spacing_bounds(in);
  const DType dtype = in.settings["dtype"] ? start.dtype() : DType::float32;
  const auto exponent = [&](Wire x) { return log(cast(abs(x), dtype)) / std::numbers::ln10; };
  const Wire exponents = spacing(in, exponent(start), exponent(stop)).first;
  return power(exponents.scalar(10), exponents) * cast(unary(UnaryFunction::sign, start), dtype);
}

// Whether each index is each class, along the axis that the call names.
Wire class_hits(Arguments& in) {
  if (in.settings.flag("sparse", false)) not_supported("sparse outputs are not supported");
  const Wire depth = in.tensor(in.get(1, {"depth", "num_classes", "num_tokens"}));
  const Wire hits = equal(unsqueeze(int64(in.x()), {-1}), count_up_to(depth));
  return move_axis(hits, -1, in.settings.integer("axis", -1));
}

Flows one_hot_function(Arguments& in) {
  const Json on = in.get(2, {"on_value"});
  const Json off = in.get(3, {"off_value"});
  const DType own = on || off ? in.dtype_of(on ? on : off) : DType::float32;
  const Wire like = widened(scalar_of(in, in.dtype(in.settings["dtype"], own), 0)).value;
  return select(class_hits(in), in.tensor_or(on, 1, like), in.tensor_or(off, 0, like));
}

Flows multi_hot(Arguments& in) {
  const Wire hits = reduce(Reduction::max, class_hits(in), {in.x().rank() > 1 ? 1 : 0});
  return cast(hits, in.dtype(in.settings["dtype"], DType::float32));
}

Flows sequence_mask(Arguments& in) {
  const Wire lengths = int64(in.x());
  const Json given = in.settings["maxlen"];
  const Wire longest = given ? in.tensor(given) : reduce(Reduction::max, flattened(lengths), {0});
  return cast(count_up_to(longest) < unsqueeze(lengths, {-1}),
              in.dtype(in.settings["dtype"], DType::boolean));
}

}  // namespace

FunctionTable creation_functions() {
  return {
      {"ZerosLike EmptyLike tf.zeros_like op.ZerosLike", filled_like(0)},
      {"OnesLike tf.ones_like op.OnesLike", filled_like(1)},
      {"FullLike", full_like},
      {"tf.zeros", filled_with(0)},
      {"tf.ones", filled_with(1)},
      {"Full", full},
      {"tf.fill op.Fill",
       [](Arguments& in) {
         return expand(in.tensor(in.get(1, {"value"})), in.sizes(in.get(0, {})));
       }},
      {"tf.eye", eye},
      {"Arange tf.range op.Range", range},
      {"Linspace tf.linspace", linspace},
      {"Logspace", logspace},
      {"Geomspace", geomspace},
      {"OneHot tf.one_hot op.OneHot", one_hot_function},
      {"MultiHot", multi_hot},
      {"tf.sequence_mask", sequence_mask},
  };
}

}  // namespace netlift::keras::functions
