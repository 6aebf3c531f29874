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

FunctionBuilder filled_like(double value) {
  return [=](Arguments& in) {
    in.settings.ignore("optimize");
    const DType dtype = in.dtype(in.get(1, "dtype"), in.x().dtype());
    return broadcast_like(scalar_of(in, dtype, value), in.x());
  };
}

KerasTensors full_like(Arguments& in) {
  const DType dtype = in.dtype(in.get(2, "dtype"), in.dtype_of(in.first()));
  return broadcast_like(cast(in.tensor(in.get(1, "fill_value"), dtype), dtype), in.x());
}

FunctionBuilder filled_with(double value) {
  return [=](Arguments& in) {
    const DType dtype = in.dtype(in.settings["dtype"], DType::float32);
    return expand(scalar_of(in, dtype, value), in.sizes(in.get(0)));
  };
}

// Early releases of Keras 3 save the shape as the first argument, and later ones as a setting.
KerasTensors full_function(Arguments& in) {
  const Json shape = in.settings["shape"];
  const DType dtype = in.dtype(in.get(2, "dtype"), DType::float32);
  return expand(cast(in.tensor(in.get(shape ? 0 : 1, "fill_value")), dtype),
                in.sizes(shape ? shape : in.get(0)));
}

KerasTensors eye_function(Arguments& in) {
  const Wire rows = in.tensor(in.first());
  const Wire columns = in.settings["num_columns"] ? in.tensor(in.settings["num_columns"]) : rows;
  const Wire matrix =
      eye(int64(rows), int64(columns), in.dtype(in.settings["dtype"], DType::float32));
  const Json batch = in.settings["batch_shape"];
  return batch ? expand(matrix, {size_list(rows, in.sizes(batch)), 1, 1}) : matrix;
}

KerasTensors range(Arguments& in) {
  const Json first = in.get(0);
  const Json limit = in.get(1, "limit stop");
  const Json step = in.get(2, "delta step");
  std::vector<Wire> bounds =
      in.promoted({first, limit ? limit : first, step ? step : first}, ScalarPromotion::weak);
  const DType dtype = in.dtype(in.settings["dtype"], bounds[0].dtype());
  for (Wire& bound : bounds) bound = cast(bound, dtype);
  if (!limit) bounds[0] = bounds[0].scalar(0);
  if (!step) bounds[2] = bounds[0].scalar(1);
  return emit(ops::Range{}, bounds);
}

// The start and stop of linspace, logspace or geomspace, as floats.
std::pair<Wire, Wire> spacing_bounds(Arguments& in) {
  const std::vector<Wire> bounds =
      in.promoted({in.first(), in.get(1, "stop")}, ScalarPromotion::weak);
  const DType own = is_float(bounds[0].dtype()) ? bounds[0].dtype()
                    : in.is_keras()             ? DType::float32
                                                : DType::float64;
  const DType dtype = in.dtype(in.settings["dtype"], own);
  require(is_float(dtype), "only floats are supported");
  return {half_as_float32(cast(bounds[0], dtype)).value,
          half_as_float32(cast(bounds[1], dtype)).value};
}

// The evenly spaced numbers, and the step between them.
std::pair<Wire, Wire> spacing(Arguments& in, Wire start, Wire stop) {
  const Wire count = in.tensor(in.settings["num"], DType::int64);
  const bool has_end = in.settings.flag("endpoint", true);
  const Wire steps = cast(has_end ? count - 1 : count, start.dtype());
  const Wire step = masked_fill((stop - start) / steps, steps < 1, NAN);
  const Wire numbers = linspace(start, has_end ? stop : stop - step, count);
  return {move_axis(numbers, 0, in.settings.integer("axis", 0)), step};
}

KerasTensors linspace_function(Arguments& in) {
  const auto [start, stop] = spacing_bounds(in);
  const auto [numbers, step] = spacing(in, start, stop);
  return in.settings.flag("retstep") ? KerasTensors(std::vector{numbers, step})
                                     : KerasTensors(numbers);
}

KerasTensors logspace(Arguments& in) {
  const auto [start, stop] = spacing_bounds(in);
  return power(start.scalar(in.settings.number("base", 10)), spacing(in, start, stop).first);
}

// Keras multiplies by the signs of `start` with plain broadcasting, even if `axis` is not 0.
KerasTensors geomspace(Arguments& in) {
  const auto [start, stop] = spacing_bounds(in);
  const DType dtype = in.settings["dtype"] ? start.dtype() : DType::float32;
  const auto exponent = [&](Wire x) { return log(cast(abs(x), dtype)) / std::numbers::ln10; };
  const Wire exponents = spacing(in, exponent(start), exponent(stop)).first;
  return power(exponents.scalar(10), exponents) * cast(sign(start), dtype);
}

// The one-hot encoding as booleans, with the classes along the call's "axis".
Wire one_hot_of(Arguments& in) {
  in.settings.require_false("sparse");
  const Wire depth = in.tensor(in.get(1, "depth num_classes num_tokens"));
  return one_hot_mask(in.x(), depth, in.settings.integer("axis", -1));
}

KerasTensors one_hot_function(Arguments& in) {
  const Json on = in.get(2, "on_value");
  const Json off = in.get(3, "off_value");
  const DType own = on || off ? in.dtype_of(on ? on : off) : DType::float32;
  const Wire like = half_as_float32(scalar_of(in, in.dtype(in.settings["dtype"], own), 0)).value;
  return select(one_hot_of(in), in.tensor_or(on, 1, like), in.tensor_or(off, 0, like));
}

KerasTensors multi_hot(Arguments& in) {
  const Wire hits = reduce(Reduction::max, one_hot_of(in), {in.x().rank() > 1 ? 1 : 0});
  return cast(hits, in.dtype(in.settings["dtype"], DType::float32));
}

KerasTensors sequence_mask(Arguments& in) {
  const Wire lengths = int64(in.x());
  const Json given = in.settings["maxlen"];
  const Wire longest =
      given ? int64(in.tensor(given)) : reduce(Reduction::max, flatten(lengths), {0});
  return cast(arange(longest) < unsqueeze(lengths, {-1}),
              in.dtype(in.settings["dtype"], DType::boolean));
}

}  // namespace

FunctionEntries creation_functions() {
  return {
      {"ZerosLike EmptyLike tf.zeros_like op.ZerosLike", filled_like(0)},
      {"OnesLike tf.ones_like op.OnesLike", filled_like(1)},
      {"FullLike", full_like},
      {"tf.zeros", filled_with(0)},
      {"tf.ones", filled_with(1)},
      {"Full", full_function},
      {"tf.fill op.Fill",
       [](Arguments& in) { return expand(in.tensor(in.get(1, "value")), in.sizes(in.get(0))); }},
      {"tf.eye", eye_function},
      {"Arange tf.range op.Range", range},
      {"Linspace tf.linspace", linspace_function},
      {"Logspace", logspace},
      {"Geomspace", geomspace},
      {"OneHot tf.one_hot op.OneHot", one_hot_function},
      {"MultiHot", multi_hot},
      {"tf.sequence_mask", sequence_mask},
  };
}

}  // namespace netlift::keras::functions
