#include "read/paddle/ops/table.h"

#include "read/common/names.h"

namespace netlift::paddle {

const OperatorTable<OpEntry>& table() {
  static const OperatorTable<OpEntry> all{
      activation_ops(), arithmetic_ops(),    array_ops(),     comparison_ops(),
      control_ops(),    convolution_ops(),   creation_ops(),  detection_ops(),
      diagonal_ops(),   image_ops(),         indexing_ops(),  linear_algebra_ops(),
      loss_ops(),       normalization_ops(), ordering_ops(),  pooling_ops(),
      product_ops(),    random_ops(),        recurrent_ops(), reduction_ops(),
      region_ops(),     sampling_ops(),      scatter_ops(),   segment_ops(),
      sequence_ops(),   shape_ops(),         spectrum_ops()};
  return all;
}

OpReader::Results translate_op(const Operation& op, const Scope& scope) {
  if (op.type == rebind) {
    OpReader::Results results;
    require(op.inputs.size() == 1 && op.outputs.size() == 1 &&
                op.inputs[0].variables.size() == op.outputs[0].variables.size(),
            "this op is not supported");
    for (const std::string& source : op.inputs[0].variables) {
      results.emplace_back(op.outputs[0].variables[results.size()], scope.result(source));
    }
    return results;
  }
  const OpEntry* entry = table().find(op.type);
  if (entry == nullptr) refuse_unknown_op();
  OpReader reader(op, scope, entry->operands, entry->results);
  if (const Wire result = entry->build(reader)) {
    reader.set_output(first_name(entry->results), {result});
  }
  return std::move(reader).finish();
}

}  // namespace netlift::paddle
