// Special functions.

#include "compose/special.h"
#include "compose/next_after.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

template <ops::Special::Function function, int operands = 1>
Wire special_function(Call& call) {
  return special(function, call.wires(0, operands));
}

}  // namespace

Table special_ops() {
  using enum ops::Special::Function;
  return {
      {"BesselI0", special_function<bessel_i0>},
      {"BesselI0e", special_function<bessel_i0e>},
      {"BesselI1", special_function<bessel_i1>},
      {"BesselI1e", special_function<bessel_i1e>},
      {"BesselJ0", special_function<bessel_j0>},
      {"BesselJ1", special_function<bessel_j1>},
      {"BesselK0", special_function<bessel_k0>},
      {"BesselK0e", special_function<bessel_k0e>},
      {"BesselK1", special_function<bessel_k1>},
      {"BesselK1e", special_function<bessel_k1e>},
      {"BesselY0", special_function<bessel_y0>},
      {"BesselY1", special_function<bessel_y1>},
      {"Betainc", special_function<incomplete_beta, 3>},
      {"Digamma", special_function<digamma>},
      {"Erfinv", special_function<inverse_erf>},
      {"Igamma", special_function<lower_gamma, 2>},
      {"Igammac", special_function<upper_gamma, 2>},
      {"Lgamma", special_function<log_gamma>},
      {"Ndtri", special_function<normal_quantile>},
      {"NextAfter", +[](Call& c) { return next_after(c[0], c[1]); }},
      {"Polygamma", special_function<polygamma, 2>},
      {"Zeta", special_function<hurwitz_zeta, 2>},
  };
}

}  // namespace netlift::tensorflow
