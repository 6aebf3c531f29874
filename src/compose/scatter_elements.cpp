#include "compose/scatter_elements.h"

#include <vector>

#include "base/fail.h"
#include "compose/coordinates.h"
#include "compose/math.h"
#include "tensor/extents.h"

namespace netlift {

Wire element_positions(Wire indices, std::int64_t axis) {
  require(is_integer(indices.dtype()), "the indices are ", indices.dtype(),
          " but must be integers");
  const int indexed = resolve_axis(axis, indices.rank());
  std::vector<Wire> columns;
  columns.reserve(indices.rank());
  for (int other = 0; other < indices.rank(); ++other)
    columns.push_back(other == indexed ? int64(indices) : indices_like(indices, other));
  return stack(columns, -1);
}

Wire scatter_elements(Wire x, Wire indices, Wire values, std::int64_t axis,
                      ops::ScatterND::Update update) {
  require(indices.rank() == x.rank(), "indices of shape ", indices.shape(),
          " do not suit the shape ", x.shape());
  return emit(ops::ScatterND{.update = update, .wraps_negative = true},
              {x, element_positions(indices, axis), values});
}

// To avoid overflow, each term is divided by the count before it is added. For integers, the
// remainders of those divisions are summed separately.
Wire scatter_mean(Wire x, Wire positions, Wire values) {
  const DType wide = is_float(x.dtype())          ? DType::float64
                     : x.dtype() == DType::uint64 ? DType::uint64
                                                  : DType::int64;
  const ops::ScatterND adding{.update = ops::ScatterND::Update::add, .wraps_negative = true};
  const Wire one = cast(x.scalar(1), wide);
  const Wire counts =
      emit(adding, {broadcast_like(one, x), positions, broadcast_like(one, values)});
  const Wire counts_of_values = emit(ops::GatherND{.wraps_negative = true}, {counts, positions});
  const auto sum_of = [&](BinaryFunction division) {
    return emit(adding, {binary(division, cast(x, wide), counts), positions,
                         binary(division, cast(values, wide), counts_of_values)});
  };
  using enum BinaryFunction;
  return cast(
      is_float(wide) ? sum_of(divide) : sum_of(floor_divide) + sum_of(floor_modulo) / counts,
      x.dtype());
}

}  // namespace netlift
