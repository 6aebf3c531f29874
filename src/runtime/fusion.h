#pragma once

#include "runtime/lowering.h"
#include "tensor/elementwise.h"

// Each `fuse_` function adds the node that follows a step to it, if that node is of one kind, and
// returns what the kernel needs to compute it.

namespace netlift::runtime {

/// A constant that varies only along the last axes of a step's output: a bias or a scale.
class ChannelConstant {
 public:
  ChannelConstant() = default;
  ChannelConstant(Constant constant, Sizes last_axes)
      : constant_(std::move(constant)), last_axes_(std::move(last_axes)) {}

  void bind(WeightStore& store);
  /// The constant broadcast to those axes, and a panel of zeros after it. Null if there is none.
  const float* data() const { return values_ ? values_.values<float>().data() : nullptr; }

 private:
  Constant constant_;
  Sizes last_axes_;
  Tensor values_;
};

/// An addition of, or a multiplication by, a constant over the last `axes` axes.
ChannelConstant fuse_bias(const Lowering& lowering, Step& step, int axes = 1);
ChannelConstant fuse_scale(const Lowering& lowering, Step& step, int axes);

/// An addition of a tensor of the output's shape.
Value fuse_residual(const Lowering& lowering, Step& step);

Activation fuse_activation(const Lowering& lowering, Step& step);

}  // namespace netlift::runtime
