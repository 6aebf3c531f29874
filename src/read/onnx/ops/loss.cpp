#include "ops/gather.h"
#include "ops/softmax.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

// `log_probabilities` is [batch, classes, ...], and the labels are [batch, ...].
Wire negative_log_likelihood(NodeContext& node, Wire log_probabilities) {
  Wire labels = cast(node[1], DType::int64);
  Wire is_counted = spread_like(node.constant(Tensor::of<bool>({}, {true})), labels);
  if (node.has("ignore_index")) {
    is_counted = compare(Relation::not_equal, labels, node.index(node.integer("ignore_index")));
    labels = select(is_counted, labels, labels.scalar(0));
  }
  const Wire class_weights =
      node.optional(2) ? emit(ops::Gather{}, {node[2], labels}) : log_probabilities.scalar(1);
  const Wire picked =
      squeeze(emit(ops::GatherElements{1}, {log_probabilities, unsqueeze(labels, {1})}), {1});
  const Wire losses = select(is_counted, -picked * class_weights, log_probabilities.scalar(0));

  enum class Total : std::uint8_t { none, sum, mean };
  const auto total = node.choice<Total>(
      "reduction", {{"mean", Total::mean}, {"sum", Total::sum}, {"none", Total::none}});
  if (total == Total::none) return losses;
  const Axes all = axis_range(0, losses.rank());
  const Wire sum = reduce(Reduction::sum, losses, all);
  return total == Total::sum
             ? sum
             : sum / reduce(Reduction::sum,
                            select(is_counted, class_weights, log_probabilities.scalar(0)), all);
}

Operands read_cross_entropy(NodeContext& node) {
  const Wire log_probabilities = emit(ops::Softmax{1, true}, {node[0]});
  return {negative_log_likelihood(node, log_probabilities), log_probabilities};
}

}  // namespace

Family loss_ops() {
  return {
      {"NegativeLogLikelihoodLoss",
       [](NodeContext& node) { return negative_log_likelihood(node, node[0]); }, in_float32},
      {"SoftmaxCrossEntropyLoss", read_cross_entropy, in_float32},
  };
}

}  // namespace netlift::onnx
