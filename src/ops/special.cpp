#include "ops/special.h"

#include <cmath>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "ops/broadcast.h"
#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

using SpecialFunction = Special::Function;

int argument_count(SpecialFunction function) {
  if (function == SpecialFunction::incomplete_beta) return 3;
  return function >= SpecialFunction::polygamma ? 2 : 1;
}

// Eigen 3.4 gives infinities outside the domain.
double normal_quantile_of(double p) { return p >= 0 && p <= 1 ? Eigen::numext::ndtri(p) : NAN; }

double inverse_erf_of(double x) {
  // Adding so small a number to 1 would round away its digits. The series needs only two terms.
  if (std::abs(x) < 1e-4)
    return (x + std::numbers::pi / 12 * x * x * x) / (2 * std::numbers::inv_sqrtpi);
  return normal_quantile_of((x + 1) / 2) / std::numbers::sqrt2;
}

// Eigen's zeta function loops once for each integer between a negative q and zero, so a very
// negative q would hang the run.
double checked_zeta_argument(double q) {
  constexpr double lowest = -1e5;
  require(!(q < lowest), "the zeta and polygamma functions take no argument below ", lowest);
  return q;
}

double compute_special(SpecialFunction function, double a, double b, double c) {
  namespace math = Eigen::numext;
  switch (function) {
    case SpecialFunction::log_gamma: return math::lgamma(a);
    case SpecialFunction::digamma: return math::digamma(a);
    case SpecialFunction::inverse_erf: return inverse_erf_of(a);
    case SpecialFunction::normal_quantile: return normal_quantile_of(a);
    case SpecialFunction::bessel_i0: return math::bessel_i0(a);
    case SpecialFunction::bessel_i0e: return math::bessel_i0e(a);
    case SpecialFunction::bessel_i1: return math::bessel_i1(a);
    case SpecialFunction::bessel_i1e: return math::bessel_i1e(a);
    case SpecialFunction::bessel_j0: return math::bessel_j0(a);
    case SpecialFunction::bessel_j1: return math::bessel_j1(a);
    case SpecialFunction::bessel_k0: return math::bessel_k0(a);
    case SpecialFunction::bessel_k0e: return math::bessel_k0e(a);
    case SpecialFunction::bessel_k1: return math::bessel_k1(a);
    case SpecialFunction::bessel_k1e: return math::bessel_k1e(a);
    case SpecialFunction::bessel_y0: return math::bessel_y0(a);
    case SpecialFunction::bessel_y1: return math::bessel_y1(a);
    case SpecialFunction::polygamma: return math::polygamma(a, checked_zeta_argument(b));
    case SpecialFunction::hurwitz_zeta: return math::zeta(a, checked_zeta_argument(b));
    case SpecialFunction::lower_gamma: return math::igamma(a, b);
    case SpecialFunction::upper_gamma: return math::igammac(a, b);
    case SpecialFunction::incomplete_beta: break;
  }
  return math::betainc(a, b, c);
}

}  // namespace

std::vector<DType> Special::dtypes(Facts in) const {
  return {float_dtype(in, argument_count(function))};
}

std::vector<Shape> Special::shapes(Facts in) const {
  Shape shape = in[0].shape;
  for (int index = 1; index < argument_count(function); ++index)
    shape = broadcast(shape, in[index].shape);
  return {shape};
}

void Special::run(Inputs in, Outputs out) const {
  // A function of fewer than three arguments is given its last one again, and ignores it.
  const int last = argument_count(function) - 1;
  const Tensor& second = in[std::min(1, last)];
  const ElementReader<double> a(in[0]);
  const ElementReader<double> b(second);
  const ElementReader<double> c(in[last]);
  const ElementWriter<double> y(out[0]);
  for_each_broadcast(
      [&](const auto& at) {
        y.set(at[0], compute_special(function, a[at[1]], b[at[2]], c[at[3]]));
      },
      out[0], in[0], second, in[last]);
}

}  // namespace netlift::ops
