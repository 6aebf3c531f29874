// Determinants, inverses, factorisations and linear systems.

#include "compose/linear_algebra.h"

#include <algorithm>
#include <limits>

#include "ops/unsupported.h"
#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

using Part = ops::Solve::Part;

FunctionBuilder of_matrices(MatrixKind kind) {
  return [=](Arguments& in) { return matrix_function(kind, in.floats()); };
}

Wire matrices_or_adjoints(Arguments& in) {
  return in.settings.flag("adjoint") ? matrix_transpose(in.floats()) : in.floats();
}

KerasTensors cholesky(Arguments& in) {
  Wire lower = matrix_function(MatrixKind::cholesky, in.floats())[0];
  if (in.is_keras())
    lower = with_check(lower, is_finite(lower), "a matrix is not positive definite");
  return in.settings.flag("upper") ? matrix_transpose(lower) : lower;
}

// `logdet` is defined only for positive definite matrices, so Cholesky's factor gives it.
KerasTensors log_determinant(Arguments& in) {
  return sum(log(diagonal_of(matrix_function(MatrixKind::cholesky, in.floats())[0])), {-1}) * 2;
}

KerasTensors cholesky_inverse(Arguments& in) {
  const Wire factor = in.floats();
  const Wire lower = in.settings.flag("upper") ? matrix_transpose(factor) : factor;
  return cholesky_solve(lower, identity_like(lower));
}

// TensorFlow returns, for each row of L * U, its row in the matrix. Keras returns the inverse
// permutation.
KerasTensors lu_factors(Arguments& in) {
  const std::vector<Wire> parts = matrix_function(MatrixKind::lu, in.floats());
  const Wire rows = in.is_keras() ? argsort(parts[2], -1) : parts[2];
  return std::vector{parts[0], cast(rows, in.dtype(in.settings["output_idx_type"], DType::int32))};
}

KerasTensors qr_factors(Arguments& in) {
  const bool is_complete = in.choice<bool>("mode", {{"reduced", false}, {"complete", true}});
  const bool is_full = in.settings.flag("full_matrices", is_complete);
  return matrix_function(is_full ? MatrixKind::complete_qr : MatrixKind::qr, in.floats());
}

// Stands in for eigenvectors or singular vectors. It blocks a run only if the model uses them.
Wire arbitrary_vectors(Wire a, const Dim& rows, const Dim& columns) {
  const Fact fact{a.dtype(), a.shape().with(-2, rows).with(-1, columns)};
  return emit(
      ops::Unsupported{"its vectors have arbitrary signs, so no one answer is the framework's",
                       {fact}},
      {a});
}

KerasTensors symmetric_spectrum(Arguments& in) {
  const Wire a = in.floats();
  return std::vector{matrix_function(MatrixKind::eigenvalues, a)[0],
                     arbitrary_vectors(a, a.shape()[-2], a.shape()[-1])};
}

KerasTensors singular_value_decomposition(Arguments& in) {
  const Wire a = in.floats();
  const Wire values = matrix_function(MatrixKind::singular_values, a)[0];
  const bool is_full = in.settings.flag("full_matrices", in.is_keras());
  if (!in.settings.flag("compute_uv", true)) return values;
  const Dim rows = a.shape()[-2];
  const Dim columns = a.shape()[-1];
  const Wire left = arbitrary_vectors(a, rows, is_full ? rows : values.shape()[-1]);
  const Wire right = arbitrary_vectors(a, columns, is_full ? columns : values.shape()[-1]);
  return in.is_keras() ? std::vector{left, values, matrix_transpose(right)}
                       : std::vector{values, left, right};
}

// In Keras, a right-hand side with one axis fewer than the matrices is a batch of vectors.
Wire applied_to_right_side(Arguments& in, const std::function<Wire(Wire b)>& solve) {
  const Wire b = in.tensor(in.get(1, "b rhs"), in.floats().dtype());
  return b.rank() == in.x().rank() - 1 && in.is_keras() ? squeeze(solve(unsqueeze(b, {-1})), {-1})
                                                        : solve(b);
}

FunctionBuilder solver(bool is_triangular) {
  return [=](Arguments& in) {
    const Wire a = matrices_or_adjoints(in);
    Part part = Part::full;
    if (is_triangular) {
      const bool is_lower = in.settings.flag("lower", !in.is_keras());
      part = is_lower != in.settings.flag("adjoint") ? Part::lower : Part::upper;
    }
    return applied_to_right_side(in, [&](Wire b) { return emit(ops::Solve{part}, {a, b}); });
  };
}

double epsilon_of(Wire a) {
  return a.dtype() == DType::float64 ? std::numeric_limits<double>::epsilon()
                                     : std::numeric_limits<float>::epsilon();
}

// The default `rcond`: singular values below this fraction of the largest are treated as zero.
double default_rcond(Wire a) {
  return epsilon_of(a) *
         static_cast<double>(std::max(a.shape()[-2].number(), a.shape()[-1].number()));
}

KerasTensors pinv(Arguments& in) {
  const Json given = in.settings["rcond"];
  return pseudo_inverse(in.floats(), given ? given.number() : 10 * default_rcond(in.floats()));
}

KerasTensors least_squares(Arguments& in) {
  const Wire a = in.floats();
  const Json given = in.settings["rcond"];
  const double cutoff = !given               ? default_rcond(a)
                        : given.number() < 0 ? epsilon_of(a)
                                             : given.number();
  return applied_to_right_side(in, [&](Wire b) { return matmul(pseudo_inverse(a, cutoff), b); });
}

KerasTensors matrix_power_function(Arguments& in) {
  const std::int64_t exponent = in.integer(in.settings["n"]);
  return matrix_power(exponent < 0 ? in.floats() : in.x(), exponent);
}

KerasTensors matrix_rank(Arguments& in) {
  const Wire values = matrix_function(MatrixKind::singular_values, in.floats())[0];
  const Json given = in.settings["tol"];
  const Wire least = given ? in.tensor(given, values.dtype())
                           : slice(values, -1, 0, 1) * default_rcond(in.floats());
  return sum(int32(values > least), {-1});
}

}  // namespace

FunctionEntries linear_algebra_functions() {
  return {
      {"Det tf.det op.MatrixDeterminant", of_matrices(MatrixKind::determinant)},
      {"Slogdet", of_matrices(MatrixKind::log_determinant)},
      {"Logdet tf.logdet", log_determinant},
      {"Inv tf.inv op.MatrixInverse",
       [](Arguments& in) { return matrix_inverse(matrices_or_adjoints(in)); }},
      {"Pinv tf.pinv", pinv},
      {"MatrixPower", matrix_power_function},
      {"tf.expm", of_matrices(MatrixKind::exponential)},
      {"MatrixRank tf.matrix_rank", matrix_rank},
      {"Cholesky tf.cholesky op.Cholesky", cholesky},
      {"CholeskyInverse", cholesky_inverse},
      {"LuFactor tf.lu", lu_factors},
      {"Qr tf.qr", qr_factors},
      {"Eigh tf.eigh", symmetric_spectrum},
      {"tf.eigvalsh", of_matrices(MatrixKind::eigenvalues)},
      {"SVD tf.svd", singular_value_decomposition},
      {"Solve tf.solve op.MatrixSolve", solver(false)},
      {"SolveTriangular tf.triangular_solve", solver(true)},
      {"tf.cholesky_solve",
       [](Arguments& in) {
         return cholesky_solve(in.x(), in.tensor(in.settings["rhs"], in.x().dtype()));
       }},
      {"Lstsq", least_squares},
  };
}

}  // namespace netlift::keras::functions
