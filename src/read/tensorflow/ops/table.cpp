#include "read/tensorflow/ops/table.h"

#include "read/tensorflow/reader.h"

namespace netlift::tensorflow {
namespace {

const auto& operator_table() {
  static const OperatorTable<OperatorEntry<OpBuilder>> table{
      arithmetic_ops(), convolution_ops(),    ctc_ops(),     diagonal_ops(),     function_ops(),
      image_ops(),      linear_algebra_ops(), list_ops(),    gather_ops(),       slicing_ops(),
      random_ops(),     normalization_ops(),  pooling_ops(), quantization_ops(), recurrent_ops(),
      reduction_ops(),  scatter_ops(),        segment_ops(), shape_ops(),        signal_ops(),
      values_ops(),     special_ops()};
  return table;
}

}  // namespace

const OpBuilder* find_builder(const NodeContext& node) {
  static const OpBuilder function(call_by_name);
  // TensorFlow does not let a function take the name of an op, so the table can be tried first.
  if (const auto* entry = operator_table().find(node.def.op)) return &entry->build;
  return node.scope.translation.definitions.functions.contains(node.def.op) ? &function : nullptr;
}

std::vector<std::string> supported_ops() { return operator_table().names(); }

}  // namespace netlift::tensorflow
