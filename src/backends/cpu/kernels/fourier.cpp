#include "backends/cpu/kernels/fourier.h"

#include <unsupported/Eigen/FFT>
#include <vector>

namespace netlift::kernels {

struct FourierTransform::Plan {
  void transform() {
    if (is_inverse) return fft.inv(result.data(), line.data(), std::ssize(line));
    fft.fwd(result.data(), line.data(), std::ssize(line));
  }

  bool is_inverse;
  std::vector<std::complex<double>> line;
  std::vector<std::complex<double>> result;
  Eigen::FFT<double> fft;
};

FourierTransform::FourierTransform(const AxisSplit& shape, bool is_inverse)
    : shape_(shape), plan_(std::make_unique<Plan>()) {
  plan_->is_inverse = is_inverse;
  plan_->line.resize(shape.length);
  plan_->result.resize(shape.length);
  // Eigen makes its plan during the first transform, which therefore allocates.
  plan_->transform();
}

FourierTransform::FourierTransform(FourierTransform&&) noexcept = default;
FourierTransform::~FourierTransform() = default;

template <class Real>
void FourierTransform::run(const std::complex<Real>* input, std::complex<Real>* output,
                           Range lanes) {
  for (std::int64_t lane = lanes.begin; lane < lanes.end; ++lane) {
    const std::int64_t first = shape_.at(lane, 0);
    for (std::int64_t index = 0; index < shape_.length; ++index) {
      plan_->line[index] = input[first + index * shape_.inner];
    }
    plan_->transform();
    for (std::int64_t index = 0; index < shape_.length; ++index) {
      output[first + index * shape_.inner] = plan_->result[index];
    }
  }
}

template void FourierTransform::run(const std::complex<float>*, std::complex<float>*, Range);
template void FourierTransform::run(const std::complex<double>*, std::complex<double>*, Range);

}  // namespace netlift::kernels
