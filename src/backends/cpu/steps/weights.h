#pragma once

#include "backends/cpu/kernels/product.h"
#include "netlift/options.h"
#include "runtime/shapes.h"
#include "runtime/weight_store.h"

// The forms in which the CPU's kernels read constants.
namespace netlift::cpu {

/// The values as they are.
Tensor plain_values(runtime::WeightStore& store, const Constant& constant);

/// Matrices as the product kernel reads them.
class PackedMatrices {
 public:
  PackedMatrices() = default;
  explicit PackedMatrices(Tensor panels);

  const kernels::PackedWeights& operand() const { return operand_; }

 private:
  Tensor panels_;
  kernels::PackedWeights operand_{};
};

/// A float32 constant, packed. By default it is narrowed to 16 bits where that is exact. It stays
/// float32, whatever the precision, if float16 would overflow.
PackedMatrices packed_matrices(runtime::WeightStore& store, const Constant& constant,
                               const kernels::MatrixLayout& layout, Precision precision);

/// The size that `packed_matrices` is expected to give, without a look at the values.
std::int64_t packed_bytes(const Constant& constant, const kernels::MatrixLayout& layout,
                          Precision precision);

/// A bias or a scale: one value for each channel.
class ChannelValues {
 public:
  ChannelValues() = default;
  ChannelValues(const Tensor& values, const runtime::Sizes& channel_sizes);

  /// The values broadcast to the channels, and then a panel of zeros, because kernels read whole
  /// panels. Null if there are none.
  const float* data() const { return data_; }

 private:
  Tensor padded_;
  const float* data_ = nullptr;
};

}  // namespace netlift::cpu
