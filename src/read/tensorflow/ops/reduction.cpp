// Ops that sum, sort or compare along axes.

#include <algorithm>
#include <cmath>

#include "ops/range.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"
#include "tensor/extents.h"

namespace netlift::tensorflow {
namespace {

// `tf.reduce_sum(x)` on a tensor of unknown rank reduces over Range(0, Rank(x)).
bool names_all_axes(const Call& call) {
  const NodeDef& range = call.body.nodes[call.node.inputs[1].node];
  if (range.op != "Range" || range.operand_count() != 3 || !made_by<ops::Range>(call[1]))
    return false;
  const NodeDef& limit = call.body.nodes[range.inputs[1].node];
  return limit.op == "Rank" && limit.operand_count() == 1 &&
         limit.inputs[0] == call.node.inputs[0] && source_of(call[1], 0).fact().scalar() == 0 &&
         source_of(call[1], 2).fact().scalar() == 1;
}

Wire reduced(Call& call, Reduction kind, Wire x) {
  const bool keeps_axes = call.flag("keep_dims");
  if (!call[1].fact().constant && !keeps_axes && names_all_axes(call)) {
    return reduce(kind, reshape(x, {-1}), {0});
  }
  Axes axes = call.known(1, "axes");
  if (x.shape().is_ranked()) {
    for (std::int64_t& axis : axes) axis = resolve_axis(axis, x.rank());
  }
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return reduce(kind, x, axes, keeps_axes);
}

template <Reduction kind>
Wire reduction(Call& call) {
  return reduced(call, kind, call[0]);
}

Wire euclidean_norm(Call& call) {
  const Wire squares = unary(UnaryFunction::square, call[0]);
  return unary(UnaryFunction::sqrt, reduced(call, Reduction::sum, squares));
}

Wire half_sum_of_squares(Call& call) {
  return reduce(Reduction::sum, reshape(unary(UnaryFunction::square, call[0]), {-1}), {0}) / 2;
}

template <ops::Accumulate::Kind kind>
Wire running(Call& call) {
  return emit(ops::Accumulate{kind, call.known_number(1, "axis"), call.flag("exclusive"),
                              call.flag("reverse")},
              {call[0]});
}

template <bool largest>
Wire place_of_extreme(Call& call) {
  const std::int64_t axis = call.known_number(1, "axis");
  const Wire x = nan_as_worst(call[0], largest);
  const Wire place = emit_all(ops::TopK{axis, largest}, {x, x.integers({1})})[1];
  return cast(squeeze(place, {axis}), call.dtype("output_type", DType::int64));
}

Items top(Call& call) {
  call.ignore({"sorted"});  // Without it any order will do.
  const Wire k = call.size() > 1 ? call[1] : call[0].integers({call.integer("k")});
  const std::vector<Wire> found = emit_all(ops::TopK{}, {call[0], k});
  return {found[0], cast(found[1], call.dtype("index_type", DType::int32))};
}

// On a CPU it is exact.
Items approximate_top(Call& call) {
  call.ignore({"recall_target", "reduction_input_size_override"});
  require(call.flag("aggregate_to_topk", true), "only aggregate_to_topk is supported");
  const ops::TopK op{call.integer("reduction_dimension", -1), call.flag("is_max_k", true)};
  const std::vector<Wire> found = emit_all(op, {call[0], call[0].integers({call.integer("k")})});
  return {found[0], int32(found[1])};
}

Wire nth_element(Call& call) {
  return pick(emit(ops::TopK{-1, call.flag("reverse")}, {call[0], call[1] + 1}), -1, -1);
}

Wire count_along_last(Wire holds, DType dtype) {
  return reduce(Reduction::sum, cast(holds, dtype), {-1});
}

Wire at_labels(Wire rows, Wire labels) { return take(rows, labels, 1, 1); }

Wire is_in_top(Call& call) {
  const Wire scores = with_rank(call[0], 2);
  const Wire k = call.size() > 2
                     ? int64(call[2])
                     : call.scalar(DType::int64, static_cast<double>(call.integer("k")));
  const Wire better =
      compare(Relation::greater, scores, unsqueeze(at_labels(scores, call[1]), {1}));
  const Wire is_finite = compare(Relation::less, unary(UnaryFunction::abs, scores), HUGE_VAL);
  return both(compare(Relation::less, count_along_last(better, DType::int64), k),
              reduce(Reduction::min, is_finite, {1}));
}

template <Relation relation>
Wire search_sorted(Call& call) {
  // Counting agrees with TensorFlow's bisection only on rows that are sorted.
  const Wire falls = compare(Relation::greater, slice(call[0], 1, 0, -1), slice(call[0], 1, 1));
  const Wire rows =
      provided(call[0], unary(UnaryFunction::invert, falls), "its rows are not sorted");
  const Wire passed = compare(relation, unsqueeze(rows, {1}), unsqueeze(call[1], {2}));
  return count_along_last(passed, call.dtype("out_type", DType::int32));
}

Wire bucketize(Call& call) {
  const std::vector<double> values = call.reals("boundaries");
  const Wire boundaries = call.constant(Tensor::copy_of<double>({std::ssize(values)}, values));
  // NaN falls in the last bucket.
  const Wire below =
      compare(Relation::less, unsqueeze(cast(call[0], DType::float64), {-1}), boundaries);
  return static_cast<double>(values.size()) - count_along_last(below, DType::int32);
}

Wire log_softmax(Wire x) { return emit(ops::Softmax{-1, true}, {x}); }

Wire cross_entropy(Call& call) {
  return -reduce(Reduction::sum, call[1] * log_softmax(call[0]), {-1});
}

}  // namespace

Table reduction_ops() {
  return {
      {"All", reduction<Reduction::min>},
      {"Any", reduction<Reduction::max>},
      {"ApproxTopK", approximate_top},
      {"ArgMax", place_of_extreme<true>},
      {"ArgMin", place_of_extreme<false>},
      {"Bucketize", bucketize},
      {"Cumprod", running<ops::Accumulate::Kind::product>},
      {"CumulativeLogsumexp", running<ops::Accumulate::Kind::log_sum_exp>},
      {"Cumsum", running<ops::Accumulate::Kind::sum>},
      {"EuclideanNorm", euclidean_norm},
      {"InTopK", is_in_top},
      {"InTopKV2", is_in_top},
      {"L2Loss", half_sum_of_squares},
      {"LogSoftmax", +[](Call& c) { return log_softmax(c[0]); }},
      {"LowerBound", search_sorted<Relation::less>},
      {"Max", reduction<Reduction::max>},
      {"Mean", reduction<Reduction::mean>},
      {"Min", reduction<Reduction::min>},
      {"NthElement", nth_element},
      {"Prod", reduction<Reduction::product>},
      {"Softmax", +[](Call& c) { return emit(ops::Softmax{}, {c[0]}); }},
      {"SoftmaxCrossEntropyWithLogits", cross_entropy},
      {"SparseSoftmaxCrossEntropyWithLogits",
       +[](Call& c) { return -at_labels(log_softmax(c[0]), c[1]); }},
      {"Sum", reduction<Reduction::sum>},
      {"TopK", top},
      {"TopKV2", top},
      {"UpperBound", search_sorted<Relation::less_equal>},
  };
}

}  // namespace netlift::tensorflow
