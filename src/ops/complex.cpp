#include "ops/complex.h"

#include <algorithm>

#include "ops/broadcast.h"
#include "ops/rules.h"

namespace netlift::ops {

using Number = std::complex<float>;

std::vector<DType> ComplexPart::dtypes(Facts in) const {
  require(in[0].dtype == DType::complex64, "expected complex numbers but found ", in[0].dtype);
  return {DType::float32};
}

std::vector<Shape> ComplexPart::shapes(Facts in) const { return {in[0].shape}; }

void ComplexPart::run(Inputs in, Outputs out) const {
  std::ranges::transform(in[0].values<Number>(), out[0].values<float>().begin(),
                         [&](Number z) { return is_imaginary ? z.imag() : z.real(); });
}

std::vector<DType> MakeComplex::dtypes(Facts in) const {
  require(common_dtype(in, 0, 2) == DType::float32, "a complex number's parts are float32, not ",
          in[0].dtype);
  return {DType::complex64};
}

std::vector<Shape> MakeComplex::shapes(Facts in) const {
  return {broadcast(in[0].shape, in[1].shape)};
}

void MakeComplex::run(Inputs in, Outputs out) const {
  const std::span<const float> real = in[0].values<float>();
  const std::span<const float> imaginary = in[1].values<float>();
  const std::span<Number> z = out[0].values<Number>();
  for_each_broadcast(
      [&](const auto& at) {
        z[at[0]] = {real[at[1]], imaginary[at[2]]};
      },
      out[0], in[0], in[1]);
}

}  // namespace netlift::ops
