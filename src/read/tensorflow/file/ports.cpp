#include "read/tensorflow/file/ports.h"

#include <algorithm>

namespace netlift::tensorflow {
namespace {

using Names = std::vector<std::string_view>;

// The output names, in port order, of each supported op that has several. Null for any other op,
// which has one output or one list of outputs.
const Names* output_names(std::string_view op) {
  static const Names batch_norm{
      "y", "batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2", "reserve_space_3"};
  static const Names lstm{"i", "cs", "f", "o", "ci", "co", "h"};
  static const std::map<std::string_view, Names> table{
      {"ApproxTopK", {"values", "indices"}},
      {"BlockLSTM", lstm},
      {"BlockLSTMV2", lstm},
      {"CTCGreedyDecoder",
       {"decoded_indices", "decoded_values", "decoded_shape", "log_probability"}},
      {"CombinedNonMaxSuppression",
       {"nmsed_boxes", "nmsed_scores", "nmsed_classes", "valid_detections"}},
      {"FusedBatchNorm", batch_norm},
      {"FusedBatchNormV2", batch_norm},
      {"FusedBatchNormV3", batch_norm},
      {"GRUBlockCell", {"r", "u", "c", "h"}},
      {"LSTMBlockCell", lstm},
      {"ListDiff", {"out", "idx"}},
      {"LogMatrixDeterminant", {"sign", "log_abs_determinant"}},
      {"Lu", {"lu", "p"}},
      {"MaxPoolWithArgmax", {"output", "argmax"}},
      {"Merge", {"output", "value_index"}},
      {"NonMaxSuppressionV4", {"selected_indices", "valid_outputs"}},
      {"NonMaxSuppressionV5", {"selected_indices", "selected_scores", "valid_outputs"}},
      {"Qr", {"q", "r"}},
      {"RefMerge", {"output", "value_index"}},
      {"RefSwitch", {"output_false", "output_true"}},
      {"SelfAdjointEigV2", {"e", "v"}},
      {"SoftmaxCrossEntropyWithLogits", {"loss", "backprop"}},
      {"SparseSoftmaxCrossEntropyWithLogits", {"loss", "backprop"}},
      {"StatelessRandomGetKeyCounter", {"key", "counter"}},
      {"Svd", {"s", "u", "v"}},
      {"Switch", {"output_false", "output_true"}},
      {"TensorArrayConcatV3", {"value", "lengths"}},
      {"TensorArrayV3", {"handle", "flow"}},
      {"TensorListConcat", {"tensor", "lengths"}},
      {"TensorListConcatV2", {"tensor", "lengths"}},
      {"TensorListPopBack", {"output_handle", "tensor"}},
      {"TopK", {"values", "indices"}},
      {"TopKV2", {"values", "indices"}},
      {"Unique", {"y", "idx"}},
      {"UniqueV2", {"y", "idx"}},
      {"UniqueWithCounts", {"y", "idx", "count"}},
      {"UniqueWithCountsV2", {"y", "idx", "count"}},
  };
  const auto found = table.find(op);
  return found == table.end() ? nullptr : &found->second;
}

std::int64_t listed_port_count(const NodeDef& node) {
  if (node.op == "IdentityN" || node.op == "ShapeN" || node.op.ends_with("While")) {
    return node.operand_count();
  }
  for (const std::string_view name : {"num_split", "num", "num_partitions", "Tout"}) {
    const Attribute* count = node.attribute(name);
    if (count == nullptr || count->integers.empty()) continue;
    return name == "Tout" ? std::ssize(count->integers) : count->integers[0];
  }
  return 1;
}

}  // namespace

std::optional<int> first_port(std::string_view op, std::string_view output) {
  const Names* names = output_names(op);
  if (names == nullptr) return 0;
  const auto found = std::ranges::find(*names, output);
  if (found == names->end()) return std::nullopt;
  return static_cast<int>(found - names->begin());
}

int useful_port_count(const NodeDef& node) {
  for (const std::string_view first_only :
       {"FusedBatchNorm", "Merge", "Tensor", "Entropy", "Svd", "Eig"}) {
    if (node.op.find(first_only) != std::string::npos) return 1;
  }
  if (const Names* names = output_names(node.op)) return static_cast<int>(names->size());
  return static_cast<int>(std::clamp<std::int64_t>(listed_port_count(node), 1, max_ports));
}

}  // namespace netlift::tensorflow
