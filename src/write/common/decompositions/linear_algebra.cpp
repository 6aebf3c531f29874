// Linear algebra as a loop over the columns of a batch of matrices. It computes in float64, as the
// reference code does.
#include "ops/linear_algebra.h"

#include "base/fail.h"
#include "compose/diagonal.h"
#include "ops/require.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

// The indices of a square matrix's rows, as [n, 1], and of its columns, as [n].
struct MatrixIndices {
  explicit MatrixIndices(Wire a)
      : columns(arange(length_of(a, -2))), rows(unsqueeze(columns, {1})) {}

  Wire columns;
  Wire rows;
};

struct Elimination {
  // The solution for the right-hand sides, which are the columns after the square matrix.
  Wire solution;
  // [..., n, 1]. Their product is the determinant.
  Wire pivots;
};

// Gauss-Jordan elimination of a [..., n, n + k], with partial pivoting if `swaps_rows`.
Elimination eliminate(NodeWriter& node, Wire a, bool swaps_rows) {
  const MatrixIndices places(a);
  const Wire zero = a.scalar(0);
  const auto row_where = [&](Wire is_it, Wire x) {
    return sum(select(is_it, x, zero), {-2}, true);
  };
  const auto iteration = [&](Wire number, const Wires& now) {
    const auto column_of = [&](Wire x) { return take_nonnegative(x, unsqueeze(number, {0}), -1); };
    const Wire is_own = equal(places.rows, number);
    Wire is_best = is_own;
    if (swaps_rows) {
      const Wire sizes = select(places.rows < number, zero - 1, abs(column_of(now[0])));
      is_best = equal(places.rows, index_of_extreme(sizes, -2, true));
    }
    const Wire best = row_where(is_best, now[0]);
    const Wire swapped = select(is_best, row_where(is_own, now[0]), now[0]);
    const Wire pivot = column_of(best);
    const Wire unit = best / (swaps_rows ? select(equal(pivot, zero), zero + 1, pivot) : pivot);
    // A swap of two rows flips the determinant's sign.
    return Loop::Iteration{{},
                           {select(is_own, unit, swapped - column_of(swapped) * unit),
                            select(is_own, select(is_best, pivot, -pivot), now[1])}};
  };
  const Wire size = length_of(a, -2);
  const Wire blank = expand(zero, {sizes_of(a, 0, a.rank() - 1), 1});
  const Wires results = counted_loop(node, size, {a, blank}, {}, iteration);
  return {slice(results[0], -1, unsqueeze(size, {0})), results[1]};
}

Wire solution_of(NodeWriter& node, Wire a, Wire b, bool is_triangular) {
  const auto batched_like = [](Wire x, Wire other) {
    return expand(x, {sizes_of(other, 0, other.rank() - 2), 1, 1});
  };
  const Elimination done =
      eliminate(node, concat({batched_like(a, b), batched_like(b, a)}, -1), !is_triangular);
  if (is_triangular) return done.solution;
  return emit(ops::Require{"the matrix is singular"}, {done.solution, not_equal(done.pivots, 0)});
}

Wire decompose_solve(NodeWriter& node, const ops::Solve& op) {
  using enum ops::Solve::Part;
  Wire a = cast(node[0], DType::float64);
  const MatrixIndices places(a);
  if (op.part == lower) a = masked_fill(a, places.rows < places.columns, 0);
  if (op.part == upper) a = masked_fill(a, places.columns < places.rows, 0);
  if (op.has_unit_diagonal) a = select(equal(places.rows, places.columns), a.scalar(1), a);
  return cast(solution_of(node, a, cast(node[1], DType::float64), op.part != full),
              node[0].dtype());
}

Wire cholesky_factor(NodeWriter& node, Wire a) {
  const MatrixIndices places(a);
  const Wire zero = a.scalar(0);
  const auto iteration = [&](Wire number, const Wires& now) {
    const Wire place = unsqueeze(number, {0});
    const Wire own = take_nonnegative(now[0], place, -1);
    const Wire column =
        select(places.rows < number, zero, own / sqrt(take_nonnegative(own, place, -2)));
    return Loop::Iteration{
        {},
        {select(equal(places.columns, number), column,
                now[0] - column * move_axis(select(number < places.rows, column, zero), -1, -2))}};
  };
  const Wire factor = counted_loop(node, length_of(a, -1), {a}, {}, iteration)[0];
  // A matrix that is not positive definite gives NaN throughout.
  const Wire is_above = places.rows < places.columns;
  const Wire nans = sum(nan_or_zero(select(is_above, zero, factor)), {-2, -1}, true);
  return select(is_above, zero, factor + nans);
}

Wires matrix_function_of(NodeWriter& node, ops::MatrixFunction::Kind kind, Wire a) {
  using enum ops::MatrixFunction::Kind;
  const auto total = [](Reduction reduction, Wire x) { return reduce(reduction, x, {-2, -1}); };
  switch (kind) {
    case determinant: return {total(Reduction::product, eliminate(node, a, true).pivots)};
    case log_determinant: {
      const Wire pivots = eliminate(node, a, true).pivots;
      return {total(Reduction::product, sign(pivots)), total(Reduction::sum, log(abs(pivots)))};
    }
    case inverse:
      return {solution_of(node, a, eye(length_of(a, -2), length_of(a, -2), a.dtype()), false)};
    case cholesky: return {cholesky_factor(node, a)};
    default: fail("it has no matrix exponential, and no factorisation but Cholesky's");
  }
}

Wires decompose_matrix_function(NodeWriter& node, const ops::MatrixFunction& op) {
  Wires results = matrix_function_of(node, op.kind, cast(node[0], DType::float64));
  for (Wire& result : results) result = cast(result, node[0].dtype());
  return results;
}

}  // namespace

void add_linear_algebra_decompositions(TranslationTable& table) {
  table.add_each(decompose_solve, decompose_matrix_function);
}

}  // namespace netlift::write
