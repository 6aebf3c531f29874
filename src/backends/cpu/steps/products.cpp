#include "backends/cpu/steps/products.h"

namespace netlift::cpu {

void set_weights(const Lowering& lowering, Step& step, Value value,
                 const std::function<kernels::MatrixLayout(const Sizes&)>& constant_layout) {
  step.flushes_denormals = lowering.may_flush_denormals();
  const Constant& constant = lowering.constant(value);
  if (!constant || product(constant.shape()) == 0) return step.inputs.push_back(value);
  step.weights = constant;
  step.weights_layout = constant_layout(constant.shape());
}

void fuse_epilogue(const Lowering& lowering, Step& step) {
  lowering.fuse_bias(step);
  lowering.fuse_residual(step);
  lowering.fuse_activation(step);
}

ProductTensors::ProductTensors(const Step& step, Value weights, const kernels::MatrixLayout& layout,
                               Scratch& scratch)
    : step_(step), weights_(weights), layout_(layout) {
  if (!step.weights) scratch_ = scratch.reserve(layout.count * layout.packed_size());
}

void ProductTensors::pack(const Buffers& buffers) const {
  if (step_.weights) return;
  buffers.pool.split(layout_.count, layout_.packed_size() / 4, [&](kernels::Range matrices) {
    kernels::pack(layout_, buffers(weights_), buffers.scratch + scratch_, matrices);
  });
}

kernels::PackedWeights ProductTensors::packed(const Buffers& buffers) const {
  if (step_.weights) return step_.packed_weights.operand();
  return {buffers.scratch + scratch_};
}

kernels::ProductOperands ProductTensors::operands(const Buffers& buffers) const {
  return {.input = buffers(step_.inputs[0]),
          .weights = packed(buffers),
          .output = buffers(step_.output()),
          .bias = step_.bias_values.data(),
          .residual = buffers(step_.residual),
          .activation = step_.activation};
}

Slicing by_rows(const Step& step, const kernels::Product& product, std::int64_t depth) {
  Slicing slicing{.count = product.rows() * std::ssize(product.instances),
                  .least = kernels::Product::least_block_rows};
  if (depth != 0) slicing.reaches.push_back({step.input(), depth});
  if (step.residual) slicing.reaches.push_back({step.residual, product.columns});
  return slicing;
}

}  // namespace netlift::cpu
