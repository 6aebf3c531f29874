// Reductions and cumulative sums and products, with their variants that skip NaN.

#include <cmath>

#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

using Cumulative = ops::Accumulate::Kind;
using AxesFormula = std::function<Wire(Wire x, const Axes& axes, bool keeps_axes)>;

Wire over_axes(Arguments& in, Wire x, const AxesFormula& formula) {
  return formula(x, in.axes(in.get(1, "axis reduction_indices"), x), in.keeps_axes());
}

AxesFormula reduction_by(Reduction kind) {
  return [=](Wire x, const Axes& axes, bool keeps) { return reduce(kind, x, axes, keeps); };
}

Wire without_nan(Wire x, double value) {
  return is_float(x.dtype()) ? masked_fill(x, is_nan(x), value) : x;
}

FunctionBuilder total(Reduction kind, bool skips_nan = false) {
  return [=](Arguments& in) {
    Wire x = skips_nan ? without_nan(in.x(), kind == Reduction::sum ? 0 : 1) : in.x();
    // Keras widens small integers. On the TensorFlow backend, a prod with a `dtype` keeps its
    // input's dtype instead.
    if (in.is_keras() && !in.settings["dtype"]) x = widen_to_32_bits(x);
    return over_axes(in, x, reduction_by(kind));
  };
}

FunctionBuilder extreme(Reduction kind) {
  return [=](Arguments& in) {
    const Wire y = over_axes(in, in.x(), reduction_by(kind));
    const Json initial = in.settings["initial"];
    if (!initial) return y;
    const Wire bound = in.tensor(initial, y.dtype());
    return select(kind == Reduction::max ? y < bound : y > bound, bound, y);
  };
}

FunctionBuilder nan_extreme(Reduction kind) {
  return [=](Arguments& in) {
    const Wire x = in.x();
    const Wire y = over_axes(in, without_nan(x, kind == Reduction::max ? -infinity : infinity),
                             reduction_by(kind));
    if (!is_float(x.dtype())) return y;
    return masked_fill(y, over_axes(in, is_nan(x), reduction_by(Reduction::min)), NAN);
  };
}

FunctionBuilder logical_reduction(Reduction kind) {
  return [=](Arguments& in) { return over_axes(in, to_bool(in.x()), reduction_by(kind)); };
}

FunctionBuilder statistic(const AxesFormula& formula) {
  return [=](Arguments& in) { return over_axes(in, in.floats(), formula); };
}

Wire deviation(Wire x, const Axes& axes, bool keeps) { return sqrt(variance(x, axes, keeps)); }

// The mean of `terms` over the positions where x is not NaN.
Wire mean_at_numbers(Wire terms, Wire x, const Axes& axes, bool keeps) {
  const Wire is_number = equal(x, x);
  return sum(only_where(is_number, terms), axes, keeps) /
         sum(cast(is_number, x.dtype()), axes, keeps);
}

Wire nan_mean(Wire x, const Axes& axes, bool keeps) { return mean_at_numbers(x, x, axes, keeps); }

Wire nan_variance(Wire x, const Axes& axes, bool keeps) {
  return mean_at_numbers(square(x - nan_mean(x, axes, true)), x, axes, keeps);
}

Wire nan_deviation(Wire x, const Axes& axes, bool keeps) {
  return sqrt(nan_variance(x, axes, keeps));
}

Wire peak_to_peak(Wire x, const Axes& axes, bool keeps) {
  return reduce(Reduction::max, x, axes, keeps) - reduce(Reduction::min, x, axes, keeps);
}

KerasTensors count_nonzero(Arguments& in) {
  const DType dtype = in.dtype(in.settings["dtype"], in.is_keras() ? DType::int32 : DType::int64);
  return cast(over_axes(in, int64(to_bool(in.x())), reduction_by(Reduction::sum)), dtype);
}

KerasTensors moments(Arguments& in) {
  in.settings.ignore("synchronized shift");
  const Wire x = in.floats();
  const Axes axes = in.integers(in.get(1, "axes"));
  const bool keeps = in.keeps_axes();
  return std::vector{mean(x, axes, keeps), variance(x, axes, keeps)};
}

KerasTensors average(Arguments& in) {
  const Json given = in.get(1, "weights");
  const Axes axes = in.axes(in.settings["axis"], in.x());
  if (!given) return mean(in.floats(), axes);
  const std::vector<Wire> both = in.promoted({in.first(), given}, ScalarPromotion::strong);
  const Wire x = in.floats(both[0]);
  const Wire weights = in.floats(both[1]);
  if (weights.rank() == x.rank()) return sum(x * weights, axes) / sum(weights, axes);
  require(axes.size() == 1 && weights.rank() == 1, "weights of another rank lie along one axis");
  return matmul(move_axis(x, axes[0], -1), weights) / sum(weights, {0});
}

FunctionBuilder cumulative(Cumulative kind, bool skips_nan = false) {
  return [=](Arguments& in) {
    auto [x, axis] = in.with_axis(in.x(), in.get(1, "axis"), 0);
    if (skips_nan && is_float(x.dtype())) {
      x = without_nan(x, kind == Cumulative::sum ? 0 : 1);
      // Before 3.16, Keras also replaced infinities with finite numbers.
      x = in.changed_in({3, 16}, saturating_cast(x, x.dtype()), x);
    }
    x = half_as_float32(cast(x, in.dtype(in.settings["dtype"], x.dtype()))).value;
    const ops::Accumulate op{kind, axis, in.settings.flag("exclusive"),
                             in.settings.flag("reverse")};
    return emit(op, {x.dtype() == DType::boolean ? int32(x) : x});
  };
}

Wire differences(Wire x, std::int64_t axis) {
  const Wire earlier = slice(x, axis, 0, -1);
  const Wire later = slice(x, axis, 1);
  return x.dtype() == DType::boolean ? ~equal(later, earlier) : later - earlier;
}

KerasTensors diff(Arguments& in) {
  const std::int64_t axis = in.settings.integer("axis", -1);
  Wire x = in.x();
  for (std::int64_t left = in.count(in.settings["n"]); left > 0; --left) x = differences(x, axis);
  return x;
}

KerasTensors trapezoid(Arguments& in) {
  const std::int64_t axis = in.settings.integer("axis", -1);
  const Wire y = move_axis(in.floats(), axis, -1);
  Wire widths = in.tensor_or(in.settings["dx"], 1, y);
  if (const Json given = in.settings["x"]) {
    const Wire places = in.tensor(given, y.dtype());
    widths = differences(places.rank() == 1 ? places : move_axis(places, axis, -1), -1);
  }
  return sum((slice(y, -1, 1) + slice(y, -1, 0, -1)) * 0.5 * widths, {-1});
}

}  // namespace

FunctionEntries reduction_functions() {
  return {
      {"Sum tf.reduce_sum op.Sum", total(Reduction::sum)},
      {"Nansum", total(Reduction::sum, true)},
      {"Prod tf.reduce_prod op.Prod", total(Reduction::product)},
      {"Nanprod", total(Reduction::product, true)},
      {"Min Amin tf.reduce_min op.Min", extreme(Reduction::min)},
      {"Nanmin", nan_extreme(Reduction::min)},
      {"Max Amax tf.reduce_max op.Max", extreme(Reduction::max)},
      {"Nanmax", nan_extreme(Reduction::max)},
      {"Ptp", [](Arguments& in) { return over_axes(in, in.x(), peak_to_peak); }},
      {"All tf.reduce_all op.All", logical_reduction(Reduction::min)},
      {"Any tf.reduce_any op.Any", logical_reduction(Reduction::max)},
      {"CountNonzero tf.count_nonzero", count_nonzero},
      {"Mean", statistic(reduction_by(Reduction::mean))},
      {"tf.reduce_mean op.Mean",
       [](Arguments& in) { return over_axes(in, in.x(), reduction_by(Reduction::mean)); }},
      {"Nanmean", statistic(nan_mean)},
      {"Average", average},
      {"Var tf.reduce_variance", statistic(variance)},
      {"Nanvar", statistic(nan_variance)},
      {"Std tf.reduce_std", statistic(deviation)},
      {"Nanstd", statistic(nan_deviation)},
      {"Moments tf.moments", moments},
      {"Logsumexp tf.reduce_logsumexp", statistic(log_sum_exp)},
      {"tf.reduce_euclidean_norm", statistic([](Wire x, const Axes& axes, bool keeps) {
         return vector_norm(x, 2, axes, keeps);
       })},
      {"Cumsum tf.cumsum op.Cumsum", cumulative(Cumulative::sum)},
      {"Nancumsum", cumulative(Cumulative::sum, true)},
      {"Cumprod tf.cumprod op.Cumprod", cumulative(Cumulative::product)},
      {"Nancumprod", cumulative(Cumulative::product, true)},
      {"Diff", diff},
      {"Trapezoid", trapezoid},
  };
}

}  // namespace netlift::keras::functions
