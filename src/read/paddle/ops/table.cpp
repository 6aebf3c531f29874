#include "read/paddle/ops/table.h"

namespace netlift::paddle {

const oplist::Table<Entry>& table() {
  static const oplist::Table<Entry> all{
      activation_ops(),  arithmetic_ops(),     array_ops(),     comparison_ops(),    control_ops(),
      convolution_ops(), creation_ops(),       detection_ops(), diagonal_ops(),      image_ops(),
      indexing_ops(),    linear_algebra_ops(), loss_ops(),      normalization_ops(), ordering_ops(),
      pooling_ops(),     product_ops(),        recurrent_ops(), reduction_ops(),     region_ops(),
      sampling_ops(),    scatter_ops(),        segment_ops(),   sequence_ops(),      shape_ops(),
      spectrum_ops()};
  return all;
}

Call::Results call(const Operation& op, const Scope& scope) {
  if (op.type == rebind) {
    Call::Results results;
    require(op.inputs.size() == 1 && op.outputs.size() == 1 &&
                op.inputs[0].variables.size() == op.outputs[0].variables.size(),
            "this op is not supported");
    for (const std::string& source : op.inputs[0].variables) {
      results.emplace_back(op.outputs[0].variables[results.size()], scope.result(source));
    }
    return results;
  }
  const Entry* entry = table().find(op.type);
  require(entry != nullptr,
          "this op is not supported; stop before it with --output, or spell it "
          "out with --replace");
  Call call(op, scope, entry->operands, entry->results);
  if (const Wire result = entry->build(call)) {
    call.give(oplist::words_of(entry->results)[0], {result});
  }
  return std::move(call).finish();
}

}  // namespace netlift::paddle
