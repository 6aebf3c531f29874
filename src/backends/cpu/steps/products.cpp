#include "runtime/steps/products.h"

namespace netlift::runtime {

Matrices::Matrices(const Lowering& lowering, Step& step, Value value,
                   const kernels::MatrixLayout& layout)
    : value_(value), constant_(lowering.constant(value)), layout_(layout) {
  step.flushes_denormals = lowering.may_flush_denormals();
  step.weights = constant_;
  step.weights_layout = layout;
  if (constant_) return;
  step.read(value);
  scratch_ = step.reserve(layout.count * layout.packed_size());
}

void Matrices::bind(WeightStore& store) {
  if (constant_) bound_ = store.packed(constant_, layout_);
}

void Matrices::pack(const Frame& frame) const {
  if (constant_) return;
  frame.pool.split(layout_.count, layout_.packed_size() / 4, [&](kernels::Range matrices) {
    kernels::pack(layout_, frame(value_), frame.scratch + scratch_, matrices);
  });
}

kernels::PackedWeights Matrices::packed(const Frame& frame) const {
  if (constant_) return {bound_.data.get(), bound_.is_float16};
  return {frame.scratch + scratch_};
}

ProductTensors::ProductTensors(const Lowering& lowering, Step& step,
                               const kernels::MatrixLayout& layout)
    : input_(step.read(step.nodes[0]->inputs[0])),
      weights_(lowering, step, step.nodes[0]->inputs[1], layout),
      bias_(fuse_bias(lowering, step)),
      residual_(fuse_residual(lowering, step)),
      activation_(fuse_activation(lowering, step)),
      output_(step.outputs()[0]) {}

void ProductTensors::bind(WeightStore& store) {
  weights_.bind(store);
  bias_.bind(store);
}

kernels::ProductOperands ProductTensors::operands(const Frame& frame) const {
  return {.input = frame(input_),
          .weights = weights_.packed(frame),
          .output = frame(output_),
          .bias = bias_.data(),
          .residual = frame(residual_),
          .activation = activation_};
}

Slicing ProductTensors::by_rows(const kernels::Product& product, std::int64_t depth) const {
  Slicing slicing{.count = product.rows() * std::ssize(product.instances),
                  .least = kernels::Product::least_block_rows};
  if (depth != 0) slicing.reaches.push_back({input_, depth});
  if (residual_) slicing.reaches.push_back({residual_, product.columns});
  return slicing;
}

}  // namespace netlift::runtime
