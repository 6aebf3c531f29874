#include "runtime/steps/fusion.h"

#include "backends/cpu/kernels/packing.h"
#include "ops/activate.h"
#include "ops/binary.h"
#include "runtime/steps/function_names.h"
#include "runtime/weight_store.h"
#include "tensor/strided.h"

namespace netlift::runtime {
namespace {

// The other operand of the follower, if that is `function` and keeps the output's shape.
Value other_operand(const Lowering& lowering, const Step& step, BinaryFunction function) {
  const Node* node = lowering.follower(step);
  const ops::Binary* binary = node != nullptr ? node->op.as<ops::Binary>() : nullptr;
  const Value output = step.outputs()[0];
  if (binary == nullptr || binary->function != function ||
      lowering.sizes(node->outputs[0]) != lowering.sizes(output)) {
    return {};
  }
  return node->inputs[node->inputs[0] == output ? 1 : 0];
}

void fuse(const Lowering& lowering, Step& step, std::string_view name) {
  step.nodes.push_back(lowering.follower(step));
  step.kernel += text(" + ", name);
}

ChannelConstant fuse_constant(const Lowering& lowering, Step& step, BinaryFunction function,
                              int axes, std::string_view name) {
  const Value operand = other_operand(lowering, step, function);
  if (!operand || !lowering.constant(operand)) return {};
  const Sizes sizes = lowering.sizes(operand);
  for (int axis = 0; axis < std::ssize(sizes) - axes; ++axis) {
    if (sizes[axis] != 1) return {};
  }
  const Sizes output = lowering.sizes(step.outputs()[0]);
  fuse(lowering, step, name);
  return {lowering.constant(operand), Sizes(output.end() - axes, output.end())};
}

}  // namespace

void ChannelConstant::bind(WeightStore& store) {
  if (!constant_) return;
  values_ = Tensor(DType::float32, {product(last_axes_) + kernels::panel_width});
  const std::span<const std::int64_t> sizes = constant_.shape();
  const Extents strides = broadcast_strides(sizes.last(std::min(sizes.size(), last_axes_.size())),
                                            static_cast<int>(last_axes_.size()));
  copy_region(last_axes_, store.plain(constant_), {0, strides}, values_,
              {0, strides_of(last_axes_)});
}

ChannelConstant fuse_bias(const Lowering& lowering, Step& step, int axes) {
  return fuse_constant(lowering, step, BinaryFunction::add, axes, "bias");
}

ChannelConstant fuse_scale(const Lowering& lowering, Step& step, int axes) {
  return fuse_constant(lowering, step, BinaryFunction::multiply, axes, "scale");
}

Value fuse_residual(const Lowering& lowering, Step& step) {
  const Value operand = other_operand(lowering, step, BinaryFunction::add);
  if (!operand || product(lowering.sizes(operand)) != product(lowering.sizes(step.outputs()[0]))) {
    return {};
  }
  fuse(lowering, step, "residual");
  return step.read(operand);
}

Activation fuse_activation(const Lowering& lowering, Step& step) {
  const Node* node = lowering.follower(step);
  const ops::Activate* activate = node != nullptr ? node->op.as<ops::Activate>() : nullptr;
  if (activate == nullptr) return {};
  fuse(lowering, step, name_of(activate->activation));
  return activate->activation;
}

}  // namespace netlift::runtime
