#pragma once

#include "backends/cpu/kernels/product.h"
#include "runtime/lowering.h"
#include "runtime/steps/fusion.h"
#include "runtime/weight_store.h"

// What the steps that run on the product kernel share.

namespace netlift::runtime {

/// The right-hand side of a product. A constant is packed once, and anything else on every run.
class Matrices {
 public:
  Matrices(const Lowering& lowering, Step& step, Value value, const kernels::MatrixLayout& layout);

  void bind(WeightStore& store);
  /// Each run calls this before `packed`.
  void pack(const Frame& frame) const;
  kernels::PackedWeights packed(const Frame& frame) const;

 private:
  Value value_;
  Constant constant_;
  kernels::MatrixLayout layout_;
  std::int64_t scratch_ = 0;
  PackedMatrices bound_;
};

/// The tensors of a step that multiplies its node's first input by its second.
class ProductTensors {
 public:
  /// Fuses the bias, the residual and the activation that follow the step, in that order.
  ProductTensors(const Lowering& lowering, Step& step, const kernels::MatrixLayout& layout);

  void bind(WeightStore& store);
  /// Each run calls this before `operands`.
  void pack(const Frame& frame) const { weights_.pack(frame); }
  kernels::ProductOperands operands(const Frame& frame) const;

  /// The slicing of a product into its rows. `depth` is 0 if the whole input is needed.
  Slicing by_rows(const kernels::Product& product, std::int64_t depth) const;

 private:
  Value input_;
  Matrices weights_;
  ChannelConstant bias_;
  Value residual_;
  Activation activation_;
  Value output_;
};

}  // namespace netlift::runtime
