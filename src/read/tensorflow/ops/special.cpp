// Special functions.

#include "compose/special.h"
#include "compose/bits.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

template <ops::Special::Function function, int operands = 1>
Wire read_special_function(NodeContext& node) {
  return special(function, node.wires(0, operands));
}

}  // namespace

Family special_ops() {
  using enum ops::Special::Function;
  return {
      {"BesselI0", read_special_function<bessel_i0>},
      {"BesselI0e", read_special_function<bessel_i0e>},
      {"BesselI1", read_special_function<bessel_i1>},
      {"BesselI1e", read_special_function<bessel_i1e>},
      {"BesselJ0", read_special_function<bessel_j0>},
      {"BesselJ1", read_special_function<bessel_j1>},
      {"BesselK0", read_special_function<bessel_k0>},
      {"BesselK0e", read_special_function<bessel_k0e>},
      {"BesselK1", read_special_function<bessel_k1>},
      {"BesselK1e", read_special_function<bessel_k1e>},
      {"BesselY0", read_special_function<bessel_y0>},
      {"BesselY1", read_special_function<bessel_y1>},
      {"Betainc", read_special_function<incomplete_beta, 3>},
      {"Digamma", read_special_function<digamma>},
      {"Erfinv", read_special_function<inverse_erf>},
      {"Igamma", read_special_function<lower_gamma, 2>},
      {"Igammac", read_special_function<upper_gamma, 2>},
      {"Lgamma", read_special_function<log_gamma>},
      {"Ndtri", read_special_function<normal_quantile>},
      {"NextAfter", +[](NodeContext& c) { return next_after(c[0], c[1]); }},
      {"Polygamma", read_special_function<polygamma, 2>},
      {"Zeta", read_special_function<hurwitz_zeta, 2>},
  };
}

}  // namespace netlift::tensorflow
