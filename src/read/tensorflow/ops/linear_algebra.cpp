// Determinants, inverses, factorisations and linear systems.

#include "compose/linear_algebra.h"
#include "compose/complex.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

using MatrixKind = ops::MatrixFunction::Kind;

Items matrix_function(MatrixKind kind, Wire a) {
  const std::vector<Wire> outputs = emit_all(ops::MatrixFunction{kind}, {a});
  return {outputs.begin(), outputs.end()};
}

template <MatrixKind kind>
Items of_matrices(Call& call) {
  return matrix_function(kind, call[0]);
}

Wire matrices_or_adjoints(Call& call) { return transposed_if(call.flag("adjoint"), call[0]); }

Items lu_factors(Call& call) {
  const Items factors = matrix_function(MatrixKind::lu, call[0]);
  return {factors[0], cast(factors[2].wire, call.dtype("output_idx_type", DType::int32))};
}

Items qr_factors(Call& call) {
  return matrix_function(call.flag("full_matrices") ? MatrixKind::complete_qr : MatrixKind::qr,
                         call[0]);
}

// The further outputs are vectors, whose signs are arbitrary.
template <MatrixKind kind>
Items spectrum(Call& call) {
  call.ignore({"compute_uv", "compute_v", "full_matrices"});
  require(call.last_wanted() == 0,
          "its vectors have arbitrary signs, so there is no one answer to give");
  return matrix_function(kind, call[0]);
}

Wire solve_triangular(Call& call) {
  const bool is_lower = call.flag("lower", true) != call.flag("adjoint");
  return emit(ops::Solve{is_lower ? ops::Solve::Part::lower : ops::Solve::Part::upper},
              {matrices_or_adjoints(call), call[1]});
}

// The solution of least norm. The quick method adds a multiple of that norm to the error, which is
// the same as having further equations that ask for zero.
Wire solve_least_squares(Call& call) {
  Wire a = call[0];
  const Wire rows = length_of(a, -2);
  const Wire columns = length_of(a, -1);
  const Wire weight = call[2];
  if (call.flag("fast", true)) {
    const Wire is_diagonal =
        compare(Relation::equal, count_to(columns), unsqueeze(count_to(columns), {1}));
    const Wire penalty =
        cast(cast(is_diagonal, weight.dtype()) * unary(UnaryFunction::sqrt, weight), a.dtype());
    a = concat({a, expand(penalty, {sizes_of(a, 0, rank_of(a) - 2), columns, columns})}, -2);
  }
  const double cutoff = a.dtype() == DType::float64 ? 1e-15 : 1e-6;
  const Wire inverse = emit(ops::MatrixFunction{MatrixKind::pseudo_inverse, cutoff}, {a});
  return matmul(slice(inverse, -1, 0, rows), call[1]);
}

// Each row has one element of each of the three [..., n]. The two that fall outside are not read.
Wire tridiagonal(Wire above, Wire main, Wire below) {
  const Wire places = count_to(length_of(main, -1));
  const Wire numbers = places - unsqueeze(places, {1});
  const auto on = [&](double number, Wire values, Wire otherwise) {
    return select(compare(Relation::equal, numbers, number), unsqueeze(values, {-1}), otherwise);
  };
  return on(1, above, on(0, main, on(-1, below, main.scalar(0))));
}

Wire solve_tridiagonal(Call& call) {
  // Pivoting decides only how exact the answer is.
  call.ignore({"partial_pivoting"});
  require(!call.flag("perturb_singular"), "perturb_singular is not supported");
  const Wire a = tridiagonal(pick(call[0], -2, 0), pick(call[0], -2, 1), pick(call[0], -2, 2));
  return emit(ops::Solve{}, {a, call[1]});
}

Wire multiply_tridiagonal(Call& call) {
  return matmul(tridiagonal(pick(call[0], -2, 0), pick(call[1], -2, 0), pick(call[2], -2, 0)),
                call[3]);
}

Wire cross_product(Call& call) {
  const auto turned = [&](int operand, const Axes& order) {
    const Wire x =
        provided(call[operand], compare(Relation::equal, length_of(call[operand], -1), 3),
                 "it takes vectors of three elements");
    return take(x, x.integers(order), -1);
  };
  return turned(0, {1, 2, 0}) * turned(1, {2, 0, 1}) - turned(0, {2, 0, 1}) * turned(1, {1, 2, 0});
}

Wire conjugate_transpose(Call& call) {
  return transpose(conjugate(call[0]), call.known(1, "order of the axes"));
}

}  // namespace

Table linear_algebra_ops() {
  return {
      {"Cholesky", of_matrices<MatrixKind::cholesky>},
      {"ConjugateTranspose", conjugate_transpose},
      {"Cross", cross_product},
      {"LogMatrixDeterminant", of_matrices<MatrixKind::log_determinant>},
      {"Lu", lu_factors},
      {"MatrixDeterminant", of_matrices<MatrixKind::determinant>},
      {"MatrixExponential", of_matrices<MatrixKind::exponential>},
      {"MatrixInverse", +[](Call& c) { return matrix_inverse(matrices_or_adjoints(c)); }},
      {"MatrixSolve",
       +[](Call& c) {
         return emit(ops::Solve{}, {matrices_or_adjoints(c), c[1]});
       }},
      {"MatrixSolveLs", solve_least_squares},
      {"MatrixTriangularSolve", solve_triangular},
      {"Qr", qr_factors},
      {"SelfAdjointEigV2", spectrum<MatrixKind::eigenvalues>},
      {"Svd", spectrum<MatrixKind::singular_values>},
      {"TridiagonalMatMul", multiply_tridiagonal},
      {"TridiagonalSolve", solve_tridiagonal},
  };
}

}  // namespace netlift::tensorflow
