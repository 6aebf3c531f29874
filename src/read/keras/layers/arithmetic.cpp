#include "read/keras/layers/arithmetic.h"

#include <algorithm>

#include "ops/range.h"
#include "ops/softmax.h"
#include "tensor/extents.h"

namespace netlift::keras {

Wire both(Wire a, Wire b) { return a && b ? binary(BinaryFunction::bit_and, a, b) : a ? a : b; }

Wire mask_factors(const Dialect& dialect, Wire mask, DType dtype) {
  const bool weighs = mask.dtype() != DType::boolean && !dialect.is_since({3, 15});
  return cast(weighs ? mask : cast(mask, DType::boolean), dtype);
}

Wire weighted(Wire x, Wire factors) {
  return only_where(cast(factors, DType::boolean), x) * factors;
}

Wire keras_add(const Dialect& dialect, Wire a, Wire b) {
  if (dialect.generation < 3 || !a.shape().is_ranked() || !b.shape().is_fixed() || a.rank() < 2)
    return a + b;
  const std::vector<std::int64_t> sizes = b.shape().sizes();
  const std::int64_t length = product(sizes);
  const auto varying = std::ranges::find(sizes, length);
  if (length <= 1 || varying == sizes.end() || !(a.shape()[-1] == length || a.shape()[1] == length))
    return a + b;
  const int taken = a.shape()[-1] == length ? a.rank() - 1 : 1;
  const bool is_misplaced = a.rank() - taken != sizes.end() - varying && dialect.is_since({3, 7}) &&
                            !dialect.is_since({3, 16}) && dialect.runs_on("tensorflow");
  return a + (is_misplaced ? with_trailing_axes(reshape(b, {length}), a.rank() - taken) : b);
}

Wire variance(Wire x, const Axes& axes, bool keeps_axes) {
  return reduce(Reduction::mean, square(x - reduce(Reduction::mean, x, axes, true)), axes,
                keeps_axes);
}

Wire l2_normalized(Wire x, const Axes& axes, double least_square_sum) {
  const Wire square_sum = reduce(Reduction::sum, square(x), axes, true);
  return x * unary(UnaryFunction::rsqrt, maximum(square_sum, x.scalar(least_square_sum)));
}

Wire softmax(Wire x, const Axes& axes) {
  if (axes.size() == 1) return emit(ops::Softmax{axes[0]}, {x});
  return unary(UnaryFunction::exp, x - log_sum_exp(x, axes, true));
}

Wire log_sum_exp(Wire x, const Axes& axes, bool keeps_axes) {
  const Wire largest = reduce(Reduction::max, x, axes, true);
  const Wire is_finite = unary(UnaryFunction::abs, largest) < infinity;
  const Wire shift = only_where(is_finite, largest);
  const Wire sum = reduce(Reduction::sum, unary(UnaryFunction::exp, x - shift), axes, true);
  const Wire result = unary(UnaryFunction::log, sum) + shift;
  return keeps_axes ? result : squeeze(result, axes);
}

Wire repeat_each(Wire x, std::int64_t axis, std::int64_t count) {
  if (count == 1) return x;
  const int at = resolve_axis(axis, x.rank());
  std::vector<Size> sizes(x.rank() + 1, std::int64_t{1});
  sizes[at + 1] = count;
  return merge_axes(expand(unsqueeze(x, {at + 1}), sizes), at, at + 2);
}

Wire count_up_to(Wire count) {
  const Wire limit = cast(reshape(count, {}), DType::int64);
  return emit(ops::Range{}, {limit.scalar(0), limit, limit.scalar(1)});
}

Wire one_hot(Wire indices, std::int64_t depth) {
  return compare(Relation::equal, unsqueeze(cast(indices, DType::int64), {-1}),
                 count_up_to(indices.integers({depth})));
}

Wire with_trailing_axes(Wire x, int rank) { return unsqueeze(x, axis_range(x.rank(), rank)); }

}  // namespace netlift::keras
