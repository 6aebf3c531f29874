#pragma once

#include <string_view>
#include <vector>

#include "read/onnx/node_context.h"

namespace netlift::onnx {

/// Converts float16 and bfloat16 to float32. Anything else is returned unchanged.
Operand widened(const Operand& x);

/// How one of ONNX's operators is read: a function that adds its nodes and returns its outputs.
class Reading {
 public:
  /// `widened` computes half floats as float32. Only a node of the other kind, or an output, sees
  /// the results rounded.
  enum Arithmetic : std::uint8_t { as_given, widened };

  Reading(std::string_view op, Wire (*read)(NodeContext&), Arithmetic arithmetic = as_given)
      : name(op), one_(read), arithmetic_(arithmetic) {}
  Reading(std::string_view op, Operands (*read)(NodeContext&), Arithmetic arithmetic = as_given)
      : name(op), several_(read), arithmetic_(arithmetic) {}

  /// The inputs as the function wants them, and what it makes of a call with those.
  Operands prepare(Operands inputs) const;
  Operands operator()(NodeContext& call) const {
    return one_ != nullptr ? Operands{one_(call)} : several_(call);
  }
  /// The dtype in which the file has a result that was computed as `dtype` from these inputs.
  DType stored_dtype(DType dtype, const Operands& inputs) const;

  std::string_view name;

 private:
  Wire (*one_)(NodeContext&) = nullptr;
  Operands (*several_)(NodeContext&) = nullptr;
  Arithmetic arithmetic_;
};

using Family = std::vector<Reading>;

/// Null if ONNX has no such operator, or netlift lacks it. Outside ONNX's main domain the name
/// starts with the domain's.
const Reading* find_reading(std::string_view op);

// Each is in the file of its name under operators/.
Family activation_ops();
Family attention_ops();
Family control_flow_ops();
Family convolution_ops();
Family elementwise_ops();
Family generator_ops();
Family indexing_ops();
Family loss_ops();
Family normalization_ops();
Family packing_ops();
Family pooling_ops();
Family product_ops();
Family quantization_ops();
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
