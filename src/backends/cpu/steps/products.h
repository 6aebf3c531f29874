#pragma once

#include "backends/cpu/kernels/product.h"
#include "backends/cpu/steps/lowering.h"

// What the steps that run on the product kernel share.
namespace netlift::cpu {

/// Makes `value` the right-hand side of the step's product. A constant is packed once, as
/// `constant_layout` says, and anything else on every run.
void set_weights(const Lowering& lowering, Step& step, Value value,
                 const std::function<kernels::MatrixLayout(const Sizes&)>& constant_layout);

/// Fuses the bias, the residual and the activation that follow the step, in that order.
void fuse_epilogue(const Lowering& lowering, Step& step);

/// The tensors of a step's product during a run.
class ProductTensors {
 public:
  /// Reserves the memory in which weights that are no constant are packed.
  ProductTensors(const Step& step, Value weights, const kernels::MatrixLayout& layout,
                 Scratch& scratch);

  /// Each run calls this before the others.
  void pack(const Buffers& buffers) const;
  kernels::PackedWeights packed(const Buffers& buffers) const;
  /// For a step that multiplies its node's first input by the weights.
  kernels::ProductOperands operands(const Buffers& buffers) const;

 private:
  const Step& step_;
  Value weights_;
  kernels::MatrixLayout layout_;
  std::int64_t scratch_ = 0;
};

/// The slicing of a step's product into its rows. `depth` is 0 if the whole input is needed.
Slicing by_rows(const Step& step, const kernels::Product& product, std::int64_t depth);

}  // namespace netlift::cpu
