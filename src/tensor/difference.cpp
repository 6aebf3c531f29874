#include "tensor/difference.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "tensor/elements.h"
#include "tensor/elementwise.h"

namespace netlift {
namespace {

// An output that should be all zeros would otherwise allow no rounding at all.
constexpr double min_scale = 1e-6;

bool is_whole(DType dtype) { return is_integer(dtype) || dtype == DType::boolean; }

double error_between(double actual, double expected) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  return std::isfinite(actual) && std::isfinite(expected) ? std::abs(actual - expected) : infinity;
}

}  // namespace

Difference difference(const Tensor& actual, const Tensor& expected) {
  const bool is_exact = is_whole(actual.dtype());
  const bool are_both_whole = is_exact && is_whole(expected.dtype());
  const ElementReader<Complex> got(actual);
  const ElementReader<Complex> wanted(expected);
  const ElementReader<std::int64_t> got_whole(actual);
  const ElementReader<std::int64_t> wanted_whole(expected);
  double largest_error = 0;
  double scale = min_scale;
  std::int64_t worst = 0;
  for (std::int64_t index = 0; index < actual.size(); ++index) {
    double error = std::hypot(error_between(got[index].real(), wanted[index].real()),
                              error_between(got[index].imag(), wanted[index].imag()));
    // Above 2^53, different integers can convert to the same double.
    if (are_both_whole && got_whole[index] != wanted_whole[index]) error = std::max(error, 1.0);
    if (const double size = std::abs(wanted[index]); size < infinity) scale = std::max(scale, size);
    if (error > largest_error) std::tie(largest_error, worst) = std::pair(error, index);
  }
  return {largest_error, largest_error / scale, worst, is_exact};
}

}  // namespace netlift
