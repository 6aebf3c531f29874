#include <algorithm>
#include <cmath>

#include "ops/top_k.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

struct Over {
  Axes axes;
  bool keeps_axes;

  Wire operator()(Reduction kind, Wire x) const { return reduce(kind, x, axes, keeps_axes); }
};

// The axes are an attribute before the opset `since`.
Over read_axes(Call& node, std::int64_t since = 18) {
  const Wire x = node[0];
  Over over{{}, node.flag("keepdims", true)};
  const bool may_skip = node.opset() >= since && node.flag("noop_with_empty_axes");
  if (over.keeps_axes && x.shape().is_ranked())
    node.promise({{x.dtype(), Shape::unknown(x.rank())}});
  if (const Wire axes = node.integers_operand("axes", 1, since)) over.axes = known_integers(axes);
  if (over.axes.empty() && !may_skip) over.axes = axis_range(0, x.rank());
  return over;
}

Wire as_float(Wire x) { return is_float(x.dtype()) ? x : cast(x, DType::float64); }

// ONNX Runtime adds and multiplies integers as doubles, and saturates a result that does not fit.
// Those of 64 bits stay as they are, since a double would round them, and so do lists of sizes,
// which are traced only as integers.
Wire as_terms(Wire x) {
  const std::optional<std::vector<Dim>>& traced = x.fact().elements;
  const bool holds_sizes = traced && !std::ranges::all_of(*traced, &Dim::is_number);
  return size_of(x.dtype()) == 8 || holds_sizes ? x : as_float(x);
}

template <Reduction kind>
Wire read_extreme(Call& node) {
  return read_axes(node)(kind, node[0]);
}

template <Reduction kind>
Wire read_total(Call& node) {
  const Over over = read_axes(node, kind == Reduction::sum ? 13 : 18);
  return cast(over(kind, as_terms(node[0])), node[0].dtype());
}

template <UnaryFunction function>
Wire read_sum_of(Call& node) {
  return cast(read_axes(node)(Reduction::sum, unary(function, as_terms(node[0]))), node[0].dtype());
}

// In these the result fits where the sum on the way to it may not.

Wire read_mean(Call& node) {
  return cast(read_axes(node)(Reduction::mean, as_float(node[0])), node[0].dtype());
}

Wire read_norm(Call& node) {
  const Wire sum = read_axes(node)(Reduction::sum, unary(UnaryFunction::square, as_float(node[0])));
  return cast(unary(UnaryFunction::sqrt, sum), node[0].dtype());
}

Wire read_log_sum(Call& node) {
  const Wire sum = read_axes(node)(Reduction::sum, as_float(node[0]));
  return cast(unary(UnaryFunction::log, sum), node[0].dtype());
}

Wire read_log_sum_exp(Call& node) {
  const Over over = read_axes(node);
  const Wire x = as_float(node[0]);
  Wire peak = reduce(Reduction::max, x, over.axes, true);
  peak = select(compare(Relation::less, unary(UnaryFunction::abs, peak), x.scalar(HUGE_VAL)), peak,
                x.scalar(0));
  const Wire sum = reduce(Reduction::sum, unary(UnaryFunction::exp, x - peak), over.axes, true);
  const Wire result = cast(unary(UnaryFunction::log, sum) + peak, node[0].dtype());
  return over.keeps_axes ? result : squeeze(result, over.axes);
}

template <bool largest>
Wire read_best_index(Call& node) {
  node.promise({{DType::int64, Shape::unranked()}});
  const Wire x = node[0];
  const std::int64_t axis = node.integer("axis", 0);
  const bool takes_last = node.flag("select_last_index");
  Wire best =
      emit_all(ops::TopK{axis, largest}, {takes_last ? reverse(x, axis) : x, x.integers({1})})[1];
  if (takes_last) best = length_of(x, axis) - 1 - best;
  return node.flag("keepdims", true) ? best : squeeze(best, {axis});
}

Operands read_top_k(Call& node) {
  node.promise({{node[0].dtype(), Shape::unranked()}, {DType::int64, Shape::unranked()}});
  // Unsorted results may come in any order, so sorted ones will do.
  node.ignore("sorted");
  const Wire k = node.opset() < 10 ? node.index(node.integer("k")) : node[1];
  const std::vector<Wire> top =
      emit_all(ops::TopK{node.integer("axis", -1), node.flag("largest", true)}, {node[0], k});
  return {top[0], top[1]};
}

template <ops::Accumulate::Kind kind>
Wire read_running_total(Call& node) {
  const Wire x = node[0];
  node.promise({{x.dtype(), x.shape()}});
  return emit(
      ops::Accumulate{kind, known_integer(node[1]), node.flag("exclusive"), node.flag("reverse")},
      {x});
}

Wire read_running_log_sum_exp(Call& node) {
  return emit(ops::Accumulate{ops::Accumulate::Kind::log_sum_exp, node.integer("axis", 0)},
              {node[0]});
}

template <Reduction kind>
Wire read_global_pool(Call& node) {
  return reduce(kind, node[0], axis_range(2, node[0].rank()), true);
}

Wire read_global_norm(Call& node) {
  const Wire x = node[0];
  const auto p = static_cast<double>(node.integer("p", 2));
  const Wire powers = binary(BinaryFunction::power, unary(UnaryFunction::abs, x), x.scalar(p));
  return binary(BinaryFunction::power,
                reduce(Reduction::sum, powers, axis_range(2, x.rank()), true), x.scalar(1 / p));
}

}  // namespace

Family reduction_ops() {
  return {
      {"ArgMax", read_best_index<true>},
      {"ArgMin", read_best_index<false>},
      {"CumProd", read_running_total<ops::Accumulate::Kind::product>},
      {"CumSum", read_running_total<ops::Accumulate::Kind::sum>},
      {"GlobalAveragePool", read_global_pool<Reduction::mean>, Reading::widened},
      {"GlobalLpPool", read_global_norm, Reading::widened},
      {"GlobalMaxPool", read_global_pool<Reduction::max>},
      {"LogCumSumExp", read_running_log_sum_exp, Reading::widened},
      {"ReduceL1", read_sum_of<UnaryFunction::abs>, Reading::widened},
      {"ReduceL2", read_norm, Reading::widened},
      {"ReduceLogSum", read_log_sum, Reading::widened},
      {"ReduceLogSumExp", read_log_sum_exp, Reading::widened},
      {"ReduceMax", read_extreme<Reduction::max>},
      {"ReduceMean", read_mean, Reading::widened},
      {"ReduceMin", read_extreme<Reduction::min>},
      {"ReduceProd", read_total<Reduction::product>, Reading::widened},
      {"ReduceSum", read_total<Reduction::sum>, Reading::widened},
      {"ReduceSumSquare", read_sum_of<UnaryFunction::square>, Reading::widened},
      {"TopK", read_top_k},
  };
}

}  // namespace netlift::onnx
