#include "read/paddle/ops/common.h"

#include <cmath>

#include "base/fail.h"
#include "compose/complex.h"
#include "ops/require.h"
#include "compose/layers.h"

namespace netlift::paddle {

Wire magnitude(Wire x) {
  if (x.dtype() != DType::complex64) return unary(UnaryFunction::abs, x);
  const auto squared = [](Wire part) {
    return unary(UnaryFunction::square, cast(part, DType::float64));
  };
  return cast(sqrt_of(squared(real_part(x)) + squared(imaginary_part(x))), DType::float32);
}

Wire as_float(Wire x) { return is_integer(x.dtype()) ? cast(x, DType::float32) : x; }

Wire vector_norm(Wire x, double order, const Axes& axes, bool keeps_axes) {
  x = magnitude(x);
  if (std::isinf(order))
    return reduce(order > 0 ? Reduction::max : Reduction::min, x, axes, keeps_axes);
  const auto total = [&](Wire terms) { return reduce(Reduction::sum, terms, axes, keeps_axes); };
  if (order == 0) return total(cast(~is_equal(x, 0), x.dtype()));
  if (order == 1) return total(x);
  return order == 2 ? sqrt_of(total(x * x)) : raised(total(raised(x, order)), 1 / order);
}

Wire running_sum(Wire x, std::int64_t axis) {
  return emit(ops::Accumulate{ops::Accumulate::Kind::sum, axis}, {x});
}

// Each run marks the place after its end, and a place's number is the count of marks up to it.
Wire run_numbers(Wire lengths) {
  lengths = emit(ops::Require{"a count is negative"}, {cast(lengths, DType::int64), lengths >= 0});
  const Wire places = expand(lengths.scalar(0), {reduce_all(Reduction::sum, lengths) + 1});
  const Wire marks =
      put_slices(places, 0, running_sum(lengths, 0), spread_like(lengths.scalar(1), lengths),
                 ops::ScatterND::Update::add);
  return running_sum(slice(marks, 0, 0, -1), 0);
}

std::vector<Wire> broadcast_together(std::vector<Wire> tensors) {
  require(!tensors.empty(), "there is no input");
  for (std::size_t index = 1; index < tensors.size(); ++index)
    tensors[0] = expand(tensors[0], {oplist::shape_of(tensors[index])});
  for (std::size_t index = 1; index < tensors.size(); ++index)
    tensors[index] = expand(tensors[index], {oplist::shape_of(tensors[0])});
  return tensors;
}

Wire put_slices(Wire x, std::int64_t axis, Wire positions, Wire values,
                ops::ScatterND::Update update) {
  const Wire rows =
      emit(ops::ScatterND{update, true},
           {move_axis(x, axis, 0), unsqueeze(positions, {1}), move_axis(values, axis, 0)});
  return move_axis(rows, 0, axis);
}

}  // namespace netlift::paddle
