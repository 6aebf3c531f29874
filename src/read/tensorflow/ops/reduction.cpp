// Ops that sum, sort or compare along axes.

#include <algorithm>
#include <cmath>

#include "ops/range.h"
#include "ops/top_k.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"
#include "tensor/extents.h"

namespace netlift::tensorflow {
namespace {

// `tf.reduce_sum(x)` on a tensor of unknown rank reduces over Range(0, Rank(x)).
bool names_all_axes(const NodeContext& node) {
  const NodeDef& range = node.body.nodes[node.def.inputs[1].node];
  if (range.op != "Range" || range.operand_count() != 3 || !producer_op<ops::Range>(node[1]))
    return false;
  const NodeDef& limit = node.body.nodes[range.inputs[1].node];
  return limit.op == "Rank" && limit.operand_count() == 1 &&
         limit.inputs[0] == node.def.inputs[0] && producer_input(node[1], 0).fact().scalar() == 0 &&
         producer_input(node[1], 2).fact().scalar() == 1;
}

Wire reduced(NodeContext& node, Reduction kind, Wire x) {
  const bool keeps_axes = node.flag("keep_dims");
  if (!node[1].fact().constant && !keeps_axes && names_all_axes(node)) {
    return reduce(kind, reshape(x, {-1}), {0});
  }
  Axes axes = node.constant_integers(1, "axes");
  if (x.shape().is_ranked()) axes = resolved_axes(axes, x.rank());
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return reduce(kind, x, axes, keeps_axes);
}

template <Reduction kind>
Wire read_reduction(NodeContext& node) {
  return reduced(node, kind, node[0]);
}

Wire read_euclidean_norm(NodeContext& node) {
  return sqrt(reduced(node, Reduction::sum, square(node[0])));
}

Wire read_l2_loss(NodeContext& node) { return sum(reshape(square(node[0]), {-1}), {0}) / 2; }

template <ops::Accumulate::Kind kind>
Wire read_cumulative(NodeContext& node) {
  return emit(ops::Accumulate{kind, node.constant_integer(1, "axis"), node.flag("exclusive"),
                              node.flag("reverse")},
              {node[0]});
}

template <bool largest>
Wire read_arg_extreme(NodeContext& node) {
  const std::int64_t axis = node.constant_integer(1, "axis");
  const Wire x = nan_as_worst(node[0], largest);
  const Wire position = index_of_extreme(x, axis, largest);
  return cast(squeeze(position, {axis}), node.dtype("output_type", DType::int64));
}

EdgeValues read_top_k(NodeContext& node) {
  // Unsorted results may come in any order, so sorted ones will do.
  node.ignore("sorted");
  const Wire k = node.size() > 1 ? node[1] : node[0].integers({node.integer("k")});
  const std::vector<Wire> found = emit_all(ops::TopK{}, {node[0], k});
  return {found[0], cast(found[1], node.dtype("index_type", DType::int32))};
}

// TensorFlow's CPU kernel for ApproxTopK is exact.
EdgeValues read_approx_top_k(NodeContext& node) {
  node.ignore("recall_target reduction_input_size_override");
  require(node.flag("aggregate_to_topk", true), "only aggregate_to_topk is supported");
  const ops::TopK op{node.integer("reduction_dimension", -1), node.flag("is_max_k", true)};
  const std::vector<Wire> found = emit_all(op, {node[0], node[0].integers({node.integer("k")})});
  return {found[0], int32(found[1])};
}

Wire read_nth_element(NodeContext& node) {
  return pick(emit(ops::TopK{-1, node.flag("reverse")}, {node[0], node[1] + 1}), -1, -1);
}

Wire count_along_last(Wire holds, DType dtype) { return sum(cast(holds, dtype), {-1}); }

Wire at_labels(Wire rows, Wire labels) { return take_nonnegative(rows, labels, 1, 1); }

Wire read_in_top_k(NodeContext& node) {
  const Wire scores = with_rank(node[0], 2);
  const Wire k = node.size() > 2
                     ? int64(node[2])
                     : node.scalar(DType::int64, static_cast<double>(node.integer("k")));
  const Wire better = scores > unsqueeze(at_labels(scores, node[1]), {1});
  const Wire is_finite = abs(scores) < HUGE_VAL;
  return (count_along_last(better, DType::int64) < k) & reduce(Reduction::min, is_finite, {1});
}

template <Relation relation>
Wire read_search_sorted(NodeContext& node) {
  // Counting agrees with TensorFlow's bisection only on rows that are sorted.
  const Wire falls = slice(node[0], 1, 0, -1) > slice(node[0], 1, 1);
  const Wire rows = with_check(node[0], ~falls, "its rows are not sorted");
  const Wire passed = compare(relation, unsqueeze(rows, {1}), unsqueeze(node[1], {2}));
  return count_along_last(passed, node.dtype("out_type", DType::int32));
}

Wire read_bucketize(NodeContext& node) {
  const std::vector<double> values = node.numbers("boundaries");
  const Wire boundaries = node.constant(Tensor::copy_of<double>({std::ssize(values)}, values));
  // NaN falls in the last bucket.
  const Wire below = unsqueeze(cast(node[0], DType::float64), {-1}) < boundaries;
  return static_cast<double>(values.size()) - count_along_last(below, DType::int32);
}

Wire read_cross_entropy(NodeContext& node) {
  return -sum(node[1] * log_softmax(node[0], -1), {-1});
}

}  // namespace

Family reduction_ops() {
  return {
      {"All Min", read_reduction<Reduction::min>},
      {"Any Max", read_reduction<Reduction::max>},
      {"ApproxTopK", read_approx_top_k},
      {"ArgMax", read_arg_extreme<true>},
      {"ArgMin", read_arg_extreme<false>},
      {"Bucketize", read_bucketize},
      {"Cumprod", read_cumulative<ops::Accumulate::Kind::product>},
      {"CumulativeLogsumexp", read_cumulative<ops::Accumulate::Kind::log_sum_exp>},
      {"Cumsum", read_cumulative<ops::Accumulate::Kind::sum>},
      {"EuclideanNorm", read_euclidean_norm},
      {"InTopK InTopKV2", read_in_top_k},
      {"L2Loss", read_l2_loss},
      {"LogSoftmax", +[](NodeContext& c) { return log_softmax(c[0], -1); }},
      {"LowerBound", read_search_sorted<Relation::less>},
      {"Mean", read_reduction<Reduction::mean>},
      {"NthElement", read_nth_element},
      {"Prod", read_reduction<Reduction::product>},
      {"Softmax", +[](NodeContext& c) { return softmax(c[0], -1); }},
      {"SoftmaxCrossEntropyWithLogits", read_cross_entropy},
      {"SparseSoftmaxCrossEntropyWithLogits",
       +[](NodeContext& c) { return -at_labels(log_softmax(c[0], -1), c[1]); }},
      {"Sum", read_reduction<Reduction::sum>},
      {"TopK TopKV2", read_top_k},
      {"UpperBound", read_search_sorted<Relation::less_equal>},
  };
}

}  // namespace netlift::tensorflow
