#pragma once

#include "compose/wire.h"
#include "ops/linear_algebra.h"

namespace netlift {

using MatrixKind = ops::MatrixFunction::Kind;

/// All results of a function of matrices, such as the factors of a decomposition.
inline std::vector<Wire> matrix_function(MatrixKind kind, Wire a) {
  return emit_all(ops::MatrixFunction{kind}, {a});
}
inline Wire determinant(Wire a) { return matrix_function(MatrixKind::determinant, a)[0]; }
inline Wire matrix_inverse(Wire a) { return matrix_function(MatrixKind::inverse, a)[0]; }
/// Singular values below the fraction `cutoff` of the largest count as zero.
inline Wire pseudo_inverse(Wire a, double cutoff) {
  return emit(ops::MatrixFunction{MatrixKind::pseudo_inverse, cutoff}, {a});
}

/// The x for which L Lᵀ x = b, given the lower Cholesky factor L.
inline Wire cholesky_solve(Wire lower, Wire b) {
  const Wire half_solved = emit(ops::Solve{ops::Solve::Part::lower}, {lower, b});
  return emit(ops::Solve{ops::Solve::Part::upper}, {move_axis(lower, -1, -2), half_solved});
}

/// The identity matrix in the dtype and the shape of x.
Wire identity_like(Wire x);
/// NumPy's matrix_power. A negative exponent raises the inverse.
Wire matrix_power(Wire x, std::int64_t exponent);
/// NumPy's kron: one copy of b for each element of a, multiplied by that element.
Wire kronecker(Wire a, Wire b);

}  // namespace netlift
