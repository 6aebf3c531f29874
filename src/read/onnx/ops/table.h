#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "read/common/operator_table.h"
#include "read/onnx/node_context.h"

namespace netlift::onnx {

/// How an operator treats inputs of float16 and bfloat16.
enum HalfFloats : std::uint8_t {
  /// It computes in the inputs' own dtype.
  as_given,
  /// Its inputs are converted to float32 first, and its results are rounded back. A following
  /// operator of this kind skips that rounding: see Operand::unrounded.
  in_float32,
};

/// Converts float16 and bfloat16 to float32. Anything else is returned unchanged.
Operand widened(const Operand& x);

/// One row of the table of ONNX's operators.
struct Operator {
  /// Separated by spaces. Outside ONNX's main domain a name starts with the domain and a dot.
  std::string_view names;
  OperatorBuilder<NodeContext, Operands> build;
  HalfFloats half_floats = as_given;

  /// The inputs as `build` expects them.
  Operands prepare(Operands inputs) const;
  /// The dtype that ONNX gives a result which `build` computed as `dtype` from these inputs.
  DType result_dtype(DType dtype, const Operands& inputs) const;
};
using Family = std::vector<Operator>;

const OperatorTable<Operator>& operator_table();

// Each is defined in the file of its name in this folder.
Family activation_ops();
Family attention_ops();
Family contrib_attention_ops();
Family contrib_fused_ops();
Family contrib_normalization_ops();
Family control_flow_ops();
Family convolution_ops();
Family elementwise_ops();
Family generator_ops();
Family indexing_ops();
Family loss_ops();
Family matmul_ops();
Family normalization_ops();
Family packing_ops();
Family pooling_ops();
Family quantization_ops();
Family random_ops();
Family recurrent_ops();
Family reduction_ops();
Family reshaping_ops();
Family resize_ops();
Family sampling_ops();
Family scatter_ops();
Family selection_ops();
Family sequence_ops();
Family signal_ops();

}  // namespace netlift::onnx
