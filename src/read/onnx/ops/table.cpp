#include "read/onnx/ops/table.h"

#include <algorithm>

#include "read/onnx/reader.h"

namespace netlift::onnx {
namespace {

bool is_half(const Operand& x) {
  return x && (x.dtype() == DType::float16 || x.dtype() == DType::bfloat16);
}

}  // namespace

Operand widened(const Operand& x) {
  if (!is_half(x)) return x;
  return x.unrounded ? x.unrounded : cast(x, DType::float32);
}

Operands Operator::prepare(Operands inputs) const {
  if (half_floats == in_float32) std::ranges::transform(inputs, inputs.begin(), widened);
  return inputs;
}

DType Operator::result_dtype(DType dtype, const Operands& inputs) const {
  const bool was_widened = half_floats == in_float32 && !inputs.empty() && is_half(inputs[0]);
  return was_widened && dtype == DType::float32 ? inputs[0].dtype() : dtype;
}

const OperatorTable<Operator>& operator_table() {
  static const OperatorTable<Operator> table{activation_ops(),
                                             attention_ops(),
                                             contrib_attention_ops(),
                                             contrib_fused_ops(),
                                             contrib_normalization_ops(),
                                             control_flow_ops(),
                                             convolution_ops(),
                                             elementwise_ops(),
                                             generator_ops(),
                                             indexing_ops(),
                                             loss_ops(),
                                             matmul_ops(),
                                             normalization_ops(),
                                             packing_ops(),
                                             pooling_ops(),
                                             quantization_ops(),
                                             random_ops(),
                                             recurrent_ops(),
                                             reduction_ops(),
                                             reshaping_ops(),
                                             resize_ops(),
                                             sampling_ops(),
                                             scatter_ops(),
                                             selection_ops(),
                                             sequence_ops(),
                                             signal_ops()};
  return table;
}

std::vector<std::string> supported_ops() { return operator_table().names(); }

}  // namespace netlift::onnx
