#include "ops/linear_algebra.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/host.h"
#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

using Matrix = Eigen::MatrixXd;
using MatrixKind = MatrixFunction::Kind;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Shape batch_shape(const Shape& matrices) {
  require(matrices.rank() >= 2, "expected matrices but found the shape ", matrices);
  return matrices.part(0, matrices.rank() - 2);
}

Dim side_of_square(const Shape& matrices) {
  require(may_equal(matrices[-2], matrices[-1]), "expected square matrices but found ", matrices);
  return merge_dims(matrices[-2], matrices[-1]);
}

Matrix load_matrix(const Tensor& matrices, std::int64_t index) {
  Matrix matrix(matrices.shape()[matrices.rank() - 2], matrices.shape().back());
  const ElementReader<double> elements(matrices);
  std::int64_t at = index * matrix.size();
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    for (Eigen::Index column = 0; column < matrix.cols(); ++column)
      matrix(row, column) = elements[at++];
  }
  return matrix;
}

void store_matrix(const Matrix& matrix, Tensor& matrices, std::int64_t index) {
  const ElementWriter<double> elements(matrices);
  std::int64_t at = index * matrix.size();
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    for (Eigen::Index column = 0; column < matrix.cols(); ++column)
      elements.set(at++, matrix(row, column));
  }
}

Matrix one_by_one(double value) { return Matrix::Constant(1, 1, value); }

// Eigen's own LU with row pivoting takes only square matrices, and does not give the swaps.
std::vector<Matrix> lu_factors(Matrix a) {
  const Eigen::Index steps = std::min(a.rows(), a.cols());
  Matrix swaps(steps, 1);
  Matrix order(a.rows(), 1);
  for (Eigen::Index row = 0; row < a.rows(); ++row) order(row) = static_cast<double>(row);
  for (Eigen::Index step = 0; step < steps; ++step) {
    Eigen::Index pivot = step;
    for (Eigen::Index row = step + 1; row < a.rows(); ++row) {
      if (std::abs(a(row, step)) > std::abs(a(pivot, step))) pivot = row;
    }
    swaps(step) = static_cast<double>(pivot);
    a.row(step).swap(a.row(pivot));
    std::swap(order(step), order(pivot));
    if (a(step, step) == 0) continue;
    const Eigen::Index below = a.rows() - step - 1;
    const Eigen::Index beyond = a.cols() - step - 1;
    a.col(step).tail(below) /= a(step, step);
    a.bottomRightCorner(below, beyond).noalias() -=
        a.col(step).tail(below) * a.row(step).tail(beyond);
  }
  return {a, swaps, order};
}

Matrix solve_full(const Matrix& a, const Matrix& b) {
  if (a.size() == 0) return b;
  const Eigen::PartialPivLU<Matrix> lu(a);
  require((lu.matrixLU().diagonal().array() != 0).all(), "the matrix is not invertible");
  return lu.solve(b);
}

std::vector<Matrix> sign_and_log_of_determinant(const Matrix& a) {
  if (a.size() == 0) return {one_by_one(1), one_by_one(0)};
  const Eigen::PartialPivLU<Matrix> lu(a);
  const Eigen::ArrayXd pivots = lu.matrixLU().diagonal();
  const auto sign_of_swaps = static_cast<double>(lu.permutationP().determinant());
  return {one_by_one(sign_of_swaps * pivots.sign().prod()), one_by_one(pivots.abs().log().sum())};
}

// Scaling and squaring: halves the matrix until its norm is under 1/2, sums the Taylor series, and
// squares the result once for each halving.
Matrix matrix_exponential(const Matrix& a) {
  const double norm = a.cwiseAbs().sum();
  if (!std::isfinite(norm)) return Matrix::Constant(a.rows(), a.cols(), not_a_number);
  const int halvings = norm < 0.5 ? 0 : std::ilogb(norm) + 2;
  const Matrix halved = a * std::ldexp(1.0, -halvings);
  Matrix term = Matrix::Identity(a.rows(), a.cols());
  Matrix sum = term;
  constexpr int terms_for_float64 = 16;
  for (int power = 1; power <= terms_for_float64; ++power) sum += term = term * halved / power;
  for (int count = 0; count < halvings; ++count) sum = sum * sum;
  return sum;
}

Matrix cholesky_factor(const Matrix& a) {
  const Eigen::LLT<Matrix> factors(a);
  if (factors.info() == Eigen::Success) return factors.matrixL();
  return Matrix::Constant(a.rows(), a.cols(), not_a_number).triangularView<Eigen::Lower>();
}

Matrix symmetric_eigenvalues(const Matrix& a) {
  if (a.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(a, Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return Matrix::Constant(a.rows(), 1, not_a_number);
  return solver.eigenvalues();
}

Matrix singular_values_of(const Matrix& a) {
  if (a.size() == 0 || !a.allFinite())
    return Matrix::Constant(std::min(a.rows(), a.cols()), 1, not_a_number);
  return Eigen::JacobiSVD<Matrix>(a).singularValues();
}

Matrix pseudo_inverse_of(const Matrix& a, double cutoff) {
  if (a.size() == 0 || !a.allFinite()) return Matrix::Constant(a.cols(), a.rows(), not_a_number);
  const Eigen::JacobiSVD<Matrix> svd(a, Eigen::ComputeThinU | Eigen::ComputeThinV);
  const Eigen::VectorXd& values = svd.singularValues();
  Matrix scaled = svd.matrixV();
  for (Eigen::Index index = 0; index < values.size(); ++index)
    scaled.col(index) *= values(index) > cutoff * values(0) ? 1 / values(index) : 0;
  return scaled * Matrix(svd.matrixU().transpose());
}

std::vector<Matrix> qr_factors(const Matrix& a, Eigen::Index inner_size) {
  Matrix q = Matrix::Identity(a.rows(), inner_size);
  if (a.size() == 0) return {q, a};
  const Eigen::HouseholderQR<Matrix> qr(a);
  q.applyOnTheLeft(qr.householderQ());
  return {q, qr.matrixQR().topRows(inner_size).triangularView<Eigen::Upper>()};
}

std::vector<Matrix> results_of(const MatrixFunction& op, const Matrix& a) {
  switch (op.kind) {
    case MatrixKind::determinant: return {one_by_one(a.determinant())};
    case MatrixKind::log_determinant: return sign_and_log_of_determinant(a);
    case MatrixKind::inverse: return {solve_full(a, Matrix::Identity(a.rows(), a.cols()))};
    case MatrixKind::exponential: return {matrix_exponential(a)};
    case MatrixKind::cholesky: return {cholesky_factor(a)};
    case MatrixKind::eigenvalues: return {symmetric_eigenvalues(a)};
    case MatrixKind::singular_values: return {singular_values_of(a)};
    case MatrixKind::pseudo_inverse: return {pseudo_inverse_of(a, op.cutoff)};
    case MatrixKind::qr: return qr_factors(a, std::min(a.rows(), a.cols()));
    case MatrixKind::complete_qr: return qr_factors(a, a.rows());
    case MatrixKind::lu: break;
  }
  return lu_factors(a);
}

Matrix solution_of(const Solve& op, Matrix a, const Matrix& b) {
  if (op.part == Solve::Part::full) return solve_full(a, b);
  if (op.has_unit_diagonal) a.diagonal().setOnes();
  if (op.part == Solve::Part::lower) return a.triangularView<Eigen::Lower>().solve(b);
  return a.triangularView<Eigen::Upper>().solve(b);
}

}  // namespace

std::vector<DType> MatrixFunction::dtypes(Facts in) const {
  const DType dtype = float_dtype(in, 1);
  if (kind == Kind::lu) return {dtype, DType::int32, DType::int32};
  const bool has_two =
      kind == Kind::log_determinant || kind == Kind::qr || kind == Kind::complete_qr;
  return std::vector(has_two ? 2 : 1, dtype);
}

std::vector<Shape> MatrixFunction::shapes(Facts in) const {
  const Shape& a = in[0].shape;
  const Shape batch = batch_shape(a);
  const bool is_square = kind <= Kind::eigenvalues;
  const Dim m = is_square ? side_of_square(a) : a[-2];
  const Dim n = is_square ? m : a[-1];
  Dim k = is_square || m == n ? m : Dim::unknown();
  if (m.is_number() && n.is_number()) k = std::min(m.number(), n.number());
  switch (kind) {
    case Kind::determinant: return {batch};
    case Kind::log_determinant: return {batch, batch};
    case Kind::eigenvalues:
    case Kind::singular_values: return {join(batch, {k})};
    case Kind::qr: return {join(batch, {m, k}), join(batch, {k, n})};
    case Kind::complete_qr: return {join(batch, {m, m}), a};
    case Kind::lu: return {a, join(batch, {k}), join(batch, {m})};
    default: return {join(batch, {n, m})};
  }
}

void MatrixFunction::run(Inputs in, Outputs out) const {
  if (std::ranges::all_of(out, [](const Tensor& output) { return output.size() == 0; })) return;
  const std::int64_t count = product(batch_sizes(in[0]));
  for (std::int64_t index = 0; index < count; ++index) {
    Host::poll();
    const std::vector<Matrix> results = results_of(*this, load_matrix(in[0], index));
    for (std::size_t output = 0; output < results.size(); ++output)
      store_matrix(results[output], out[output], index);
  }
}

std::vector<DType> Solve::dtypes(Facts in) const { return {float_dtype(in, 2)}; }

std::vector<Shape> Solve::shapes(Facts in) const {
  const Shape& b = in[1].shape;
  const Shape batch = broadcast(batch_shape(in[0].shape), batch_shape(b));
  const Dim side = side_of_square(in[0].shape);
  require(may_equal(side, b[-2]), "the matrix has ", side, " rows but the right-hand side has ",
          b[-2]);
  return {join(batch, {merge_dims(side, b[-2]), b[-1]})};
}

void Solve::run(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const Extents a_strides = broadcast_strides(batch_sizes(in[0]), out[0].rank() - 2);
  const Extents b_strides = broadcast_strides(batch_sizes(in[1]), out[0].rank() - 2);
  std::int64_t index = 0;
  for_each_position(batch_sizes(out[0]), [&](const Extents& at) {
    Host::poll();
    store_matrix(solution_of(*this, load_matrix(in[0], offset_of(at, a_strides)),
                             load_matrix(in[1], offset_of(at, b_strides))),
                 out[0], index++);
  });
}

}  // namespace netlift::ops
