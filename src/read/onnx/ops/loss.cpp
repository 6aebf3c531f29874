#include "compose/gather.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

// `log_probabilities` is [batch, classes, ...], and the labels are [batch, ...].
Wire negative_log_likelihood(NodeContext& node, Wire log_probabilities) {
  Wire labels = int64(node[1]);
  Wire is_counted = broadcast_like(node.constant(Tensor::of<bool>({}, {true})), labels);
  if (node.has("ignore_index")) {
    is_counted = compare(Relation::not_equal, labels, node.index(node.integer("ignore_index")));
    labels = only_where(is_counted, labels);
  }
  const Wire class_weights = node.optional(2) ? take(node[2], labels) : log_probabilities.scalar(1);
  const Wire picked = squeeze(gather_elements(log_probabilities, unsqueeze(labels, {1}), 1), {1});
  const Wire losses = select(is_counted, -picked * class_weights, log_probabilities.scalar(0));

  enum class Total : std::uint8_t { none, sum, mean };
  const auto total = node.choice<Total>(
      "reduction", {{"mean", Total::mean}, {"sum", Total::sum}, {"none", Total::none}});
  if (total == Total::none) return losses;
  const Wire loss = reduce_all(Reduction::sum, losses);
  return total == Total::sum
             ? loss
             : loss / reduce_all(Reduction::sum, only_where(is_counted, class_weights));
}

Operands read_cross_entropy(NodeContext& node) {
  const Wire log_probabilities = log_softmax(node[0], 1);
  return {negative_log_likelihood(node, log_probabilities), log_probabilities};
}

}  // namespace

Family loss_ops() {
  return {
      {"NegativeLogLikelihoodLoss",
       +[](NodeContext& node) { return negative_log_likelihood(node, node[0]); }, in_float32},
      {"SoftmaxCrossEntropyLoss", read_cross_entropy, in_float32},
  };
}

}  // namespace netlift::onnx
