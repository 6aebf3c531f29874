#include "tensor/element_text.h"

#include <array>
#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "tensor/elements.h"

namespace netlift {
namespace {

// A float32 needs fewer digits than the double that holds it: 0.1 and not 0.10000000149011612.
std::string float32_text(double value) {
  std::array<char, 32> digits{};
  char* const first = digits.data();
  return {first, std::to_chars(first, first + digits.size(), static_cast<float>(value)).ptr};
}

}  // namespace

std::string element_text(const Tensor& tensor, std::int64_t index) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::float64) return to_string(ElementReader<double>(tensor)[index]);
  if (is_float(dtype)) return float32_text(ElementReader<double>(tensor)[index]);
  if (dtype == DType::uint64) return to_string(ElementReader<std::uint64_t>(tensor)[index]);
  if (dtype != DType::complex64) return to_string(ElementReader<std::int64_t>(tensor)[index]);
  const Complex value = ElementReader<Complex>(tensor)[index];
  return text(float32_text(value.real()), std::signbit(value.imag()) ? "" : "+",
              float32_text(value.imag()), "j");
}

Tensor as_real(Tensor tensor) {
  if (tensor.dtype() != DType::complex64) return tensor;
  std::vector<std::int64_t> shape = tensor.shape();
  shape.push_back(2);
  return Tensor::view(DType::float32, shape, tensor.bytes().data(),
                      std::make_shared<Tensor>(tensor));
}

}  // namespace netlift
