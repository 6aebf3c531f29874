#include <algorithm>

#include "ops/top_k.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

struct ReductionAxes {
  Axes axes;
  bool keeps_axes;

  Wire operator()(Reduction kind, Wire x) const { return reduce(kind, x, axes, keeps_axes); }
};

// The axes are an attribute before the opset `since`, and an input from then on.
ReductionAxes read_axes(NodeContext& node, std::int64_t since = 18) {
  const Wire x = node[0];
  ReductionAxes over{{}, node.flag("keepdims", true)};
  const bool may_skip = node.opset() >= since && node.flag("noop_with_empty_axes");
  if (over.keeps_axes && x.shape().is_ranked())
    node.declare_outputs({{x.dtype(), Shape::unknown(x.rank())}});
  if (const Wire axes = node.attribute_or_input("axes", 1, since)) over.axes = known_integers(axes);
  if (over.axes.empty() && !may_skip) over.axes = axis_range(0, x.rank());
  return over;
}

Wire as_float(Wire x) { return is_float(x.dtype()) ? x : cast(x, DType::float64); }

// ONNX Runtime sums and multiplies integers as doubles and saturates the result, so this converts
// them likewise. 64-bit integers stay as they are, because a double would round them. So do lists
// of free sizes, because shape inference follows only integers.
Wire as_accumulator(Wire x) {
  const std::optional<std::vector<Dim>>& traced = x.fact().elements;
  const bool holds_sizes = traced && !std::ranges::all_of(*traced, &Dim::is_number);
  return size_of(x.dtype()) == 8 || holds_sizes ? x : as_float(x);
}

template <Reduction kind>
Wire read_extreme(NodeContext& node) {
  return read_axes(node)(kind, node[0]);
}

template <Reduction kind>
Wire read_sum_or_product(NodeContext& node) {
  const ReductionAxes over = read_axes(node, kind == Reduction::sum ? 13 : 18);
  return cast(over(kind, as_accumulator(node[0])), node[0].dtype());
}

template <UnaryFunction function>
Wire read_sum_of(NodeContext& node) {
  return cast(read_axes(node)(Reduction::sum, unary(function, as_accumulator(node[0]))),
              node[0].dtype());
}

// A mean, a norm or a logarithm may fit an integer dtype although the sum does not, so these are
// always computed in floats.

Wire read_mean(NodeContext& node) {
  return cast(read_axes(node)(Reduction::mean, as_float(node[0])), node[0].dtype());
}

Wire read_norm(NodeContext& node) {
  const Wire sum = read_axes(node)(Reduction::sum, square(as_float(node[0])));
  return cast(sqrt(sum), node[0].dtype());
}

Wire read_log_sum(NodeContext& node) {
  const Wire sum = read_axes(node)(Reduction::sum, as_float(node[0]));
  return cast(log(sum), node[0].dtype());
}

Wire read_log_sum_exp(NodeContext& node) {
  const ReductionAxes over = read_axes(node);
  return cast(log_sum_exp(as_float(node[0]), over.axes, over.keeps_axes), node[0].dtype());
}

template <bool largest>
Wire read_arg_extreme(NodeContext& node) {
  node.declare_outputs({{DType::int64, Shape::unranked()}});
  const Wire x = node[0];
  const std::int64_t axis = node.integer("axis", 0);
  const bool takes_last = node.flag("select_last_index");
  Wire best = index_of_extreme(takes_last ? reverse(x, axis) : x, axis, largest);
  if (takes_last) best = length_of(x, axis) - 1 - best;
  return node.flag("keepdims", true) ? best : squeeze(best, {axis});
}

Operands read_top_k(NodeContext& node) {
  node.declare_outputs({{node[0].dtype(), Shape::unranked()}, {DType::int64, Shape::unranked()}});
  // Unsorted results may come in any order, so sorted ones will do.
  node.ignore("sorted");
  const Wire k = node.opset() < 10 ? node.index(node.integer("k")) : node[1];
  const std::vector<Wire> top =
      emit_all(ops::TopK{node.integer("axis", -1), node.flag("largest", true)}, {node[0], k});
  return {top[0], top[1]};
}

template <ops::Accumulate::Kind kind>
Wire read_cumulative(NodeContext& node) {
  const Wire x = node[0];
  node.declare_outputs({{x.dtype(), x.shape()}});
  return emit(
      ops::Accumulate{kind, known_integer(node[1]), node.flag("exclusive"), node.flag("reverse")},
      {x});
}

Wire read_running_log_sum_exp(NodeContext& node) {
  return emit(ops::Accumulate{ops::Accumulate::Kind::log_sum_exp, node.integer("axis", 0)},
              {node[0]});
}

template <Reduction kind>
Wire read_global_pool(NodeContext& node) {
  return reduce(kind, node[0], axis_range(2, node[0].rank()), true);
}

Wire read_global_norm(NodeContext& node) {
  const Wire x = node[0];
  const auto p = static_cast<double>(node.integer("p", 2));
  return vector_norm(x, p, axis_range(2, x.rank()), true);
}

}  // namespace

Family reduction_ops() {
  return {
      {"ArgMax", read_arg_extreme<true>},
      {"ArgMin", read_arg_extreme<false>},
      {"CumProd", read_cumulative<ops::Accumulate::Kind::product>},
      {"CumSum", read_cumulative<ops::Accumulate::Kind::sum>},
      {"GlobalAveragePool", read_global_pool<Reduction::mean>, in_float32},
      {"GlobalLpPool", read_global_norm, in_float32},
      {"GlobalMaxPool", read_global_pool<Reduction::max>},
      {"LogCumSumExp", read_running_log_sum_exp, in_float32},
      {"ReduceL1", read_sum_of<UnaryFunction::abs>, in_float32},
      {"ReduceL2", read_norm, in_float32},
      {"ReduceLogSum", read_log_sum, in_float32},
      {"ReduceLogSumExp", read_log_sum_exp, in_float32},
      {"ReduceMax", read_extreme<Reduction::max>},
      {"ReduceMean", read_mean, in_float32},
      {"ReduceMin", read_extreme<Reduction::min>},
      {"ReduceProd", read_sum_or_product<Reduction::product>, in_float32},
      {"ReduceSum", read_sum_or_product<Reduction::sum>, in_float32},
      {"ReduceSumSquare", read_sum_of<UnaryFunction::square>, in_float32},
      {"TopK", read_top_k},
  };
}

}  // namespace netlift::onnx
