#pragma once

#include <complex>
#include <cstdint>
#include <memory>

#include "backends/cpu/kernels/range.h"
#include "tensor/extents.h"

namespace netlift::kernels {

/// The discrete Fourier transform along the middle axis of [outer, length, inner], by Eigen's FFT.
/// An object holds the plan and the buffers for one shape, and serves one thread at a time.
///
/// It computes in double precision. That costs little, since the FFT is scalar code, and keeps the
/// quiet frequencies of a spectrum accurate, whose logarithm audio models go on to take.
class FourierTransform {
 public:
  /// Eigen does its index arithmetic in int.
  static constexpr std::int64_t most_length = 1 << 27;

  /// The length must be at least 2. The inverse divides by it.
  FourierTransform(const AxisSplit& shape, bool is_inverse);
  FourierTransform(FourierTransform&&) noexcept;
  ~FourierTransform();

  /// Transforms some of the shape's lanes, without allocating. `Real` is float or double.
  template <class Real>
  void run(const std::complex<Real>* input, std::complex<Real>* output, Range lanes);

 private:
  struct Plan;

  AxisSplit shape_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace netlift::kernels
