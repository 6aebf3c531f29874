#include "compose/linear_algebra.h"

#include <cfloat>

#include "compose/deferred.h"
#include "compose/diagonal.h"
#include "ops/gather.h"
#include "ops/require.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

using Part = ops::Solve::Part;

// Bounds the nodes that undo an LU factorisation's swaps.
constexpr std::int64_t most_pivots = 4096;

Wire log_determinant(OpReader& op) {
  return stack(matrix_function(MatrixKind::log_determinant, op.input("Input")), 0);
}

// Paddle treats the right-hand side as a batch of vectors if its shape is that of the matrices
// without their last axis.
Wire solve_op(OpReader& op) {
  const Wire a = op.input("X");
  const Wire b = op.input("Y");
  const auto for_vectors = [](Wire left, Wire right) {
    return squeeze(emit(ops::Solve{}, {left, unsqueeze(right, {-1})}), {-1});
  };
  if (b.rank() == 1) return for_vectors(a, b);
  if (b.rank() != a.rank() - 1) return emit(ops::Solve{}, {a, b});
  const auto build = [for_vectors](const std::vector<Wire>& in) {
    const bool is_vectors = in[0].shape().part(0, in[1].rank()).sizes() == in[1].shape().sizes();
    return is_vectors ? for_vectors(in[0], in[1]) : emit(ops::Solve{}, in);
  };
  return once_known(a.shape().is_fixed() && b.shape().is_fixed(), {a, b},
                    {a.dtype(), Shape::unranked()}, build);
}

Wire triangular_solve(OpReader& op) {
  const bool transposes = op.flag("transpose");
  const Part part = op.flag("upper", true) != transposes ? Part::upper : Part::lower;
  const Wire a = op.input("X");
  return emit(ops::Solve{part, op.flag("unitriangular")},
              {transposes ? matrix_transpose(a) : a, op.input("Y")});
}

Wire as_lower(OpReader& op, Wire a) { return op.flag("upper") ? matrix_transpose(a) : a; }

Wire cholesky(OpReader& op) {
  const Wire lower = matrix_function(MatrixKind::cholesky, as_lower(op, op.input()))[0];
  return as_lower(
      op, emit(ops::Require{"the matrix is not positive definite"}, {lower, ~is_nan(lower)}));
}

Wire qr(OpReader& op) {
  enum class Mode : std::uint8_t { reduced, complete, only_r };
  const auto mode = Mode(op.choice("mode", {"reduced", "complete", "r"}));
  const std::vector<Wire> factors = matrix_function(
      mode == Mode::complete ? MatrixKind::complete_qr : MatrixKind::qr, op.input());
  op.set_output("R", {factors[1]});
  return mode == Mode::only_r ? Wire() : factors[0];
}

Wire lu(OpReader& op) {
  require(op.flag("pivot pivots", true), "only LU with pivoting is supported");
  const std::vector<Wire> factors = matrix_function(MatrixKind::lu, op.input());
  op.set_output("Pivots", {factors[1] + 1});
  return factors[0];
}

// For each row of L * U, the row of the original matrix that it equals. `pivots` lists LAPACK's
// row swaps, which count from 1.
Wire row_order(Wire pivots, Wire rows) {
  const Dim& count = pivots.shape()[-1];
  require(count.is_number() && count.number() <= most_pivots, "it cannot undo ", count, " swaps");
  pivots = int64(pivots) - 1;
  // Going through the swaps backwards follows each row to where it started.
  Wire order = expand(arange(rows), {sizes_of(pivots, 0, pivots.rank() - 1), rows});
  for (std::int64_t row = count.number(); row-- > 0;) {
    const Wire own = pivots.integers({row});
    const Wire other = slice(pivots, -1, row, row + 1);
    order = select(equal(order, own), other, select(equal(order, other), own, order));
  }
  return order;
}

Wire lu_unpack(OpReader& op) {
  op.ignore("unpack_ludata unpack_pivots");
  const Wire packed = op.input();
  const Wire rows = size_of(packed, -2);
  const Wire inner = minimum(rows, size_of(packed, -1));
  const Wire numbers = diagonal_offsets(rows, size_of(packed, -1));
  const Wire lower = select(numbers < 0, packed, cast(equal(numbers, 0), packed.dtype()));
  op.set_output("L", {slice(lower, -1, 0, inner)});
  op.set_output("U", {slice(only_where(numbers >= 0, packed), -2, 0, inner)});
  const Wire order = unsqueeze(row_order(op.input("Pivots"), rows), {-2});
  return cast(equal(unsqueeze(arange(rows), {1}), order), packed.dtype());
}

Wire lu_solve(OpReader& op) {
  require(op.string("trans", "N") == "N", "solving with the transpose is not supported");
  const Wire packed = op.input("LU");
  const Wire order = row_order(op.input("Pivots"), size_of(packed, -2));
  const std::vector<Wire> sides = broadcast_together({op.input("B"), unsqueeze(order, {-1})});
  const Wire swapped = emit(ops::GatherElements{-2}, sides);
  return emit(ops::Solve{Part::upper},
              {packed, emit(ops::Solve{Part::lower, true}, {packed, swapped})});
}

constexpr std::string_view arbitrary_signs =
    "its vectors have arbitrary signs, which depend on the LAPACK that Paddle uses";

Wire svd(OpReader& op) {
  op.ignore("full_matrices");
  op.refuse_outputs("U VH", arbitrary_signs);
  op.set_output("S", matrix_function(MatrixKind::singular_values, op.input()));
  return {};
}

Wire eigh(OpReader& op) {
  op.refuse_outputs("Eigenvectors", arbitrary_signs);
  const Wire a = op.input();
  return matrix_function(MatrixKind::eigenvalues,
                         op.string("UPLO uplo", "L") == "U" ? matrix_transpose(a) : a)[0];
}

Wire rounding_error_of(Wire a) {
  const double epsilon = a.dtype() == DType::float64 ? DBL_EPSILON : FLT_EPSILON;
  return cast(maximum(length_of(a, -1), length_of(a, -2)), a.dtype()) * epsilon;
}

Wire matrix_rank(OpReader& op) {
  const Wire a = op.input();
  const Wire values = magnitude(matrix_function(
      op.flag("hermitian") ? MatrixKind::eigenvalues : MatrixKind::singular_values, a)[0]);
  const bool is_default = op.flag("use_default_tol");
  Wire absolute = a.scalar(op.number("tol", 0));
  Wire relative = is_default ? rounding_error_of(a) : a.scalar(0);
  if (const Wire given = op.optional_input("TolTensor")) {
    absolute = cast(given, a.dtype());
    // An absolute tolerance of zero, without a relative one, stands for the default.
    if (op.type().ends_with("rtol"))
      relative = only_where(equal(absolute, 0), rounding_error_of(a));
  }
  if (const Wire given = op.optional_input("rtol")) relative = cast(given, a.dtype());
  const Wire limit = maximum(absolute, relative * reduce(Reduction::max, values, {-1}));
  const DType dtype = op.is_from_json() ? DType::int64 : DType::int32;
  return sum(cast(values > unsqueeze(limit, {-1}), dtype), {-1});
}

Wire least_squares(OpReader& op) {
  op.ignore("driver");
  const std::optional<double> cutoff = op.scalar("rcond", DType::float64, 0).fact().scalar();
  require(cutoff.has_value(), "\"rcond\" must be the same on every run");
  return matmul(pseudo_inverse(op.input("X"), cutoff.value_or(0)), op.input("Y"));
}

}  // namespace

OpFamily linear_algebra_ops() {
  return {
      {"det determinant", [](OpReader& op) { return determinant(op.input("Input")); }, "Input"},
      {"slogdet slogdeterminant", log_determinant, "Input"},
      {"inverse", [](OpReader& op) { return matrix_inverse(op.input("Input")); }, "Input",
       "Output"},
      {"solve", solve_op, "X Y"},
      {"triangular_solve", triangular_solve, "X Y"},
      {"cholesky", cholesky},
      {"cholesky_solve",
       [](OpReader& op) { return cholesky_solve(as_lower(op, op.input("Y")), op.input("X")); },
       "X Y"},
      {"qr", qr, "X", "Q R"},
      {"lu", lu, "X", "Out Pivots"},
      {"lu_unpack", lu_unpack, "X Pivots", "Pmat L U"},
      {"lu_solve", lu_solve, "B LU Pivots"},
      {"svd", svd, "X", "U S VH"},
      {"svdvals",
       [](OpReader& op) { return matrix_function(MatrixKind::singular_values, op.input())[0]; }},
      {"eigh eigvalsh", eigh, "X", "Eigenvalues Eigenvectors"},
      {"matrix_rank matrix_rank_tol matrix_rank_atol_rtol", matrix_rank, "X TolTensor rtol"},
      {"lstsq", least_squares, "X Y rcond", "Solution"},
  };
}

}  // namespace netlift::paddle
