// Determinants, inverses, factorisations and linear systems.

#include "compose/linear_algebra.h"
#include "compose/complex.h"
#include "compose/diagonal.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

template <MatrixKind kind>
EdgeValues read_matrix_function(NodeContext& node) {
  const std::vector<Wire> outputs = matrix_function(kind, node[0]);
  return {outputs.begin(), outputs.end()};
}

Wire matrices_or_adjoints(NodeContext& node) {
  return transposed_if(node.flag("adjoint"), node[0]);
}

EdgeValues read_lu(NodeContext& node) {
  const std::vector<Wire> factors = matrix_function(MatrixKind::lu, node[0]);
  return {factors[0], cast(factors[2], node.dtype("output_idx_type", DType::int32))};
}

EdgeValues read_qr(NodeContext& node) {
  return node.flag("full_matrices") ? read_matrix_function<MatrixKind::complete_qr>(node)
                                    : read_matrix_function<MatrixKind::qr>(node);
}

// Only the values are supported. The other outputs are eigenvectors or singular vectors, whose
// signs are arbitrary.
template <MatrixKind kind>
EdgeValues read_eigen_or_singular_values(NodeContext& node) {
  node.ignore("compute_uv compute_v full_matrices");
  require(node.last_wanted() == 0,
          "its vectors have arbitrary signs, so there is no one answer to give");
  return read_matrix_function<kind>(node);
}

Wire read_triangular_solve(NodeContext& node) {
  const bool is_lower = node.flag("lower", true) != node.flag("adjoint");
  return emit(ops::Solve{is_lower ? ops::Solve::Part::lower : ops::Solve::Part::upper},
              {matrices_or_adjoints(node), node[1]});
}

// The least-squares solution of minimum norm. With `fast`, TensorFlow adds an L2 penalty, which
// equals appending a scaled identity to the matrix and zeros to the right-hand side.
Wire read_least_squares_solve(NodeContext& node) {
  Wire a = node[0];
  const Wire rows = length_of(a, -2);
  const Wire columns = length_of(a, -1);
  const Wire weight = node[2];
  if (node.flag("fast", true)) {
    const Wire penalty = cast(eye(columns, columns, weight.dtype()) * sqrt(weight), a.dtype());
    a = concat({a, expand(penalty, {sizes_of(a, 0, rank_of(a) - 2), columns, columns})}, -2);
  }
  const double cutoff = a.dtype() == DType::float64 ? 1e-15 : 1e-6;
  return matmul(slice(pseudo_inverse(a, cutoff), -1, 0, rows), node[1]);
}

// The matrices with these three diagonals, each [..., n]. The last element of `above` and the first
// of `below` fall outside the matrix, and are ignored.
Wire tridiagonal(Wire above, Wire main, Wire below) {
  const Wire numbers = diagonal_offsets(length_of(main, -1), length_of(main, -1));
  const auto on = [&](double number, Wire values, Wire otherwise) {
    return select(equal(numbers, number), unsqueeze(values, {-1}), otherwise);
  };
  return on(1, above, on(0, main, on(-1, below, main.scalar(0))));
}

Wire read_tridiagonal_solve(NodeContext& node) {
  // Pivoting affects only the rounding error.
  node.ignore("partial_pivoting");
  require(!node.flag("perturb_singular"), "perturb_singular is not supported");
  const Wire a = tridiagonal(pick(node[0], -2, 0), pick(node[0], -2, 1), pick(node[0], -2, 2));
  return emit(ops::Solve{}, {a, node[1]});
}

Wire read_tridiagonal_matmul(NodeContext& node) {
  return matmul(tridiagonal(pick(node[0], -2, 0), pick(node[1], -2, 0), pick(node[2], -2, 0)),
                node[3]);
}

Wire read_cross(NodeContext& node) {
  const auto turned = [&](int operand, const Axes& order) {
    const Wire x = with_check(node[operand], equal(length_of(node[operand], -1), 3),
                              "it takes vectors of three elements");
    return take_nonnegative(x, x.integers(order), -1);
  };
  return turned(0, {1, 2, 0}) * turned(1, {2, 0, 1}) - turned(0, {2, 0, 1}) * turned(1, {1, 2, 0});
}

Wire read_conjugate_transpose(NodeContext& node) {
  return transpose(conjugate(node[0]), node.constant_integers(1, "order of the axes"));
}

}  // namespace

Family linear_algebra_ops() {
  return {
      {"Cholesky", read_matrix_function<MatrixKind::cholesky>},
      {"ConjugateTranspose", read_conjugate_transpose},
      {"Cross", read_cross},
      {"LogMatrixDeterminant", read_matrix_function<MatrixKind::log_determinant>},
      {"Lu", read_lu},
      {"MatrixDeterminant", read_matrix_function<MatrixKind::determinant>},
      {"MatrixExponential", read_matrix_function<MatrixKind::exponential>},
      {"MatrixInverse", +[](NodeContext& c) { return matrix_inverse(matrices_or_adjoints(c)); }},
      {"MatrixSolve",
       +[](NodeContext& c) {
         return emit(ops::Solve{}, {matrices_or_adjoints(c), c[1]});
       }},
      {"MatrixSolveLs", read_least_squares_solve},
      {"MatrixTriangularSolve", read_triangular_solve},
      {"Qr", read_qr},
      {"SelfAdjointEigV2", read_eigen_or_singular_values<MatrixKind::eigenvalues>},
      {"Svd", read_eigen_or_singular_values<MatrixKind::singular_values>},
      {"TridiagonalMatMul", read_tridiagonal_matmul},
      {"TridiagonalSolve", read_tridiagonal_solve},
  };
}

}  // namespace netlift::tensorflow
