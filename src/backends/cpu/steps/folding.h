#pragma once

#include "graph/constant.h"

namespace netlift::cpu {

/// The same values as `constant.tensor()`, bit for bit. The transposing, scaling and widening that
/// most weights need are done by kernels, since they would otherwise be most of the time to load.
Tensor fold_on_kernels(const Constant& constant);

/// A float32 constant as its values before their last axis was scaled, which packing does on its
/// way. There need be no scales.
struct Scaled {
  explicit Scaled(const Constant& constant);

  const float* scales_or_null() const { return scales ? scales.values<float>().data() : nullptr; }

  Tensor values;
  Tensor scales;
};

}  // namespace netlift::cpu
