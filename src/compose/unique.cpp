#include "compose/unique.h"

#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/reductions.h"
#include "ops/gather_nd.h"

namespace netlift {
namespace {

// For each of `count` labels, the first place that has it.
Wire first_places(Wire labels, Wire count) {
  const Wire total = size_of(labels, 0);
  return emit(ops::ScatterND{ops::ScatterND::Update::min},
              {expand(total, {count}), unsqueeze(labels, {1}), arange(total)});
}

UniqueSlices unique_elements(Wire list, bool sorted) {
  const std::vector<Wire> found = emit_all(ops::Unique{}, {list});
  const Wire count = size_of(found[0], 0);
  if (!sorted) return {found[0], first_places(found[1], count), found[1], found[2]};
  const auto [values, order] = sort_along(found[0], 0);
  const Wire inverse = take(first_places(order, count), found[1]);
  return {values, first_places(inverse, count), inverse, take(found[2], order)};
}

// One integer for each row of a matrix, ordered as the rows are lexicographically. Each round
// halves the width: it replaces the elements by their ranks, and joins each pair of neighbouring
// ranks into one number, like two digits.
Wire row_keys(Wire rows) {
  while (rows.shape()[1] != 1) {
    const std::int64_t width = rows.shape()[1].number();
    const UniqueSlices found = unique_elements(merge_axes(rows, 0, 2), true);
    const Wire ranks = pad(reshape(found.inverse, {size_of(rows, 0), width}), {0, 0},
                           {0, width == 0 ? 2 : width % 2});
    rows = slice(ranks, 1, 0, ops::Slice::past_last, 2) * size_of(found.values, 0) +
           slice(ranks, 1, 1, ops::Slice::past_last, 2);
  }
  return squeeze(rows, {1});
}

}  // namespace

UniqueSlices unique_slices(Wire x, std::int64_t axis, bool sorted) {
  const Wire slices = move_axis(x, axis, 0);
  if (x.rank() == 1) return unique_elements(x, sorted);
  UniqueSlices found = unique_elements(row_keys(merge_axes(slices, 1, x.rank())), sorted);
  found.values = take(x, found.first_indices, axis);
  return found;
}

}  // namespace netlift
