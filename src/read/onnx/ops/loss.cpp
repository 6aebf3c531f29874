#include "ops/gather.h"
#include "ops/softmax.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

// `logs` is [batch, classes, ...], and the labels are [batch, ...].
Wire negative_log_likelihood(Call& node, Wire logs) {
  Wire labels = cast(node[1], DType::int64);
  Wire counts = spread_like(node.constant(Tensor::of<bool>({}, {true})), labels);
  if (node.has("ignore_index")) {
    counts = compare(Relation::not_equal, labels, node.index(node.integer("ignore_index")));
    labels = select(counts, labels, labels.scalar(0));
  }
  const Wire of_class = node.optional(2) ? emit(ops::Gather{}, {node[2], labels}) : logs.scalar(1);
  const Wire picked = squeeze(emit(ops::GatherElements{1}, {logs, unsqueeze(labels, {1})}), {1});
  const Wire losses = select(counts, -picked * of_class, logs.scalar(0));

  enum class Total : std::uint8_t { none, sum, mean };
  const auto total = node.choice<Total>(
      "reduction", {{"mean", Total::mean}, {"sum", Total::sum}, {"none", Total::none}});
  if (total == Total::none) return losses;
  const Axes all = axis_range(0, losses.rank());
  const Wire sum = reduce(Reduction::sum, losses, all);
  return total == Total::sum
             ? sum
             : sum / reduce(Reduction::sum, select(counts, of_class, logs.scalar(0)), all);
}

Operands read_cross_entropy(Call& node) {
  const Wire logs = emit(ops::Softmax{1, true}, {node[0]});
  return {negative_log_likelihood(node, logs), logs};
}

}  // namespace

Family loss_ops() {
  return {
      {"NegativeLogLikelihoodLoss",
       [](Call& node) { return negative_log_likelihood(node, node[0]); }, Reading::widened},
      {"SoftmaxCrossEntropyLoss", read_cross_entropy, Reading::widened},
  };
}

}  // namespace netlift::onnx
