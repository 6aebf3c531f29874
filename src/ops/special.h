#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x, ...) -> a special function of floats of one dtype, which broadcast. Each has SciPy's
/// meaning, and gives NaN outside its domain.
struct Special {
  static constexpr std::string_view name = "Special";
  static constexpr Traits traits{.elementwise = true};

  // clang-format off
  enum class Function : std::uint8_t {
    // Of (x). A Bessel function that ends in `e` is scaled by an exponential, so that it stays finite.
    log_gamma, digamma, inverse_erf, normal_quantile,
    bessel_i0, bessel_i0e, bessel_i1, bessel_i1e, bessel_j0, bessel_j1,
    bessel_k0, bessel_k0e, bessel_k1, bessel_k1e, bessel_y0, bessel_y1,
    polygamma,                 // Of (n, x): the n-th derivative of digamma.
    hurwitz_zeta,              // Of (x, q).
    lower_gamma, upper_gamma,  // Of (a, x): the regularised incomplete gamma functions.
    incomplete_beta,           // Of (a, b, x), regularised.
  };
  // clang-format on
  Function function;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
