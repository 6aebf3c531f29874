#pragma once

#include "compose/wire.h"
#include "ops/linear_algebra.h"

namespace netlift {

inline Wire determinant(Wire a) {
  return emit(ops::MatrixFunction{ops::MatrixFunction::Kind::determinant}, {a});
}

inline Wire matrix_inverse(Wire a) {
  return emit(ops::MatrixFunction{ops::MatrixFunction::Kind::inverse}, {a});
}

/// The x for which L Lᵀ x = b, given the lower Cholesky factor L.
inline Wire cholesky_solve(Wire lower, Wire b) {
  const Wire half_solved = emit(ops::Solve{ops::Solve::Part::lower}, {lower, b});
  return emit(ops::Solve{ops::Solve::Part::upper}, {move_axis(lower, -1, -2), half_solved});
}

}  // namespace netlift
