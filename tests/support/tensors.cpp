#include "support/tensors.h"

#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "tensor/elements.h"

namespace netlift::test {

Tensor floats(const Sizes& shape, const std::vector<float>& values) {
  return Tensor::copy_of<float>(shape, values);
}

Tensor integers(const Sizes& shape, const Sizes& values) {
  return Tensor::copy_of<std::int64_t>(shape, values);
}

Tensor counting(Sizes shape) {
  Tensor tensor(DType::float32, std::move(shape));
  std::iota(tensor.values<float>().begin(), tensor.values<float>().end(), 0.0F);
  return tensor;
}

::testing::AssertionResult agrees(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    return ::testing::AssertionFailure() << text("got ", actual.dtype(), actual.shape(),
                                                 ", expected ", expected.dtype(), expected.shape());
  }
  const bool is_whole = is_integer(expected.dtype()) || expected.dtype() == DType::boolean;
  const ElementReader<std::int64_t> got_whole(actual);
  const ElementReader<std::int64_t> wanted_whole(expected);
  const ElementReader<Complex> got(actual);
  const ElementReader<Complex> wanted(expected);
  double scale = 1e-6;
  for (std::int64_t i = 0; i < expected.size(); ++i) {
    if (std::isfinite(std::abs(wanted[i]))) scale = std::max(scale, std::abs(wanted[i]));
  }
  for (std::int64_t i = 0; i < expected.size(); ++i) {
    const bool both_nan = std::isnan(got[i].real()) && std::isnan(wanted[i].real());
    const bool close = got[i] == wanted[i] || std::abs(got[i] - wanted[i]) <= tolerance * scale;
    if (is_whole ? got_whole[i] != wanted_whole[i] : !close && !both_nan) {
      return ::testing::AssertionFailure() << text("element ", i, " of ", expected.shape(), " is ",
                                                   got[i].real(), ", expected ", wanted[i].real());
    }
  }
  return ::testing::AssertionSuccess();
}

std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was refused)";
}

}  // namespace netlift::test
