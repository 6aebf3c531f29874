#include "read/onnx/ops/table.h"

#include <algorithm>

#include "read/onnx/reader.h"

namespace netlift::onnx {
namespace {

bool is_half(const Operand& x) {
  return x && (x.dtype() == DType::float16 || x.dtype() == DType::bfloat16);
}

const std::map<std::string_view, Reading>& table() {
  static const auto readings = [] {
    std::map<std::string_view, Reading> all;
    for (const auto family :
         {activation_ops, attention_ops, control_flow_ops, convolution_ops,   elementwise_ops,
          generator_ops,  indexing_ops,  loss_ops,         normalization_ops, packing_ops,
          pooling_ops,    product_ops,   quantization_ops, recurrent_ops,     reduction_ops,
          reshaping_ops,  resize_ops,    sampling_ops,     scatter_ops,       selection_ops,
          sequence_ops,   signal_ops}) {
      for (const Reading& reading : family()) all.emplace(reading.name, reading);
    }
    return all;
  }();
  return readings;
}

}  // namespace

Operand widened(const Operand& x) {
  if (!is_half(x)) return x;
  return x.unrounded ? x.unrounded : cast(x, DType::float32);
}

Operands Reading::prepare(Operands inputs) const {
  if (arithmetic_ == widened) std::ranges::transform(inputs, inputs.begin(), onnx::widened);
  return inputs;
}

DType Reading::stored_dtype(DType dtype, const Operands& inputs) const {
  const bool was_widened = arithmetic_ == widened && !inputs.empty() && is_half(inputs[0]);
  return was_widened && dtype == DType::float32 ? inputs[0].dtype() : dtype;
}

const Reading* find_reading(std::string_view op) {
  const auto found = table().find(op);
  return found == table().end() ? nullptr : &found->second;
}

std::vector<std::string> supported_ops() {
  std::vector<std::string> names;
  for (const auto& [name, reading] : table()) names.emplace_back(name);
  return names;
}

}  // namespace netlift::onnx
