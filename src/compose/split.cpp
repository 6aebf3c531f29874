#include "compose/split.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "compose/coordinates.h"
#include "compose/indexing.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/require.h"
#include "compose/shapes.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

// Each part is a node, so this bounds the nodes that one operator of a file can ask for.
constexpr std::int64_t most_parts = 1 << 16;

}  // namespace

std::vector<Wire> split(Wire x, std::int64_t axis, const Axes& lengths) {
  std::int64_t total = 0;
  for (const std::int64_t length : lengths) {
    require(length >= -1, "the lengths ", lengths, " must not be negative");
    total = checked_add(total, std::max<std::int64_t>(length, 0));
  }
  const auto open = std::ranges::count(lengths, -1);
  require(open <= 1, "the lengths ", lengths, " leave more than one open");
  const Dim size = x.shape().is_ranked() ? x.shape()[axis] : Dim::unknown();
  require(!size.is_number() || (open == 1 ? total <= size.number() : total == size.number()),
          "the lengths ", lengths, " do not add up to ", size);
  // Slices are clamped, so a size that is free here is checked by a reshape on each run.
  if (open == 0 && !size.is_number()) {
    const Wire all = shape_of(x);
    x = reshape(x, {slice(all, 0, 0, axis), total,
                    slice(all, 0, axis == -1 ? ops::Slice::past_last : axis + 1)});
  }
  const Wire rest = size_of(x, axis) - x.integers({total});
  std::vector<Wire> parts;
  Wire begin = x.integers({0});
  for (const std::int64_t length : lengths) {
    const Wire end = begin + (length == -1 ? rest : x.integers({length}));
    parts.push_back(slice(x, axis, std::exchange(begin, end), end));
  }
  return parts;
}

std::vector<Wire> split(Wire x, std::int64_t axis, Wire lengths, std::int64_t count) {
  const std::optional<Axes> known = lengths.fact().integers();
  if (!known || std::ranges::count(*known, -1) > 0)
    lengths = select(lengths < 0, length_of(x, axis) - sum(lengths, {0}) - 1, lengths);
  const Wire ends = cumulative_sum(lengths, 0);
  x = with_check(x, equal(pick(ends, 0, -1), length_of(x, axis)),
                 "its sizes do not add up to that of the axis");
  std::vector<Wire> parts(count);
  for (std::int64_t part = 0; part < count; ++part)
    parts[part] =
        slice(x, axis, part == 0 ? Size(0) : size_at(ends, part - 1), size_at(ends, part));
  return parts;
}

std::vector<Wire> split_evenly(Wire x, std::int64_t axis, std::int64_t count) {
  require(count > 0 && count <= most_parts, "cannot split into ", count, " parts");
  const Dim size = x.shape().is_ranked() ? x.shape()[axis] : Dim::unknown();
  require(may_equal(floor_div(size, count) * count, size), "cannot split a size of ", size,
          " into ", count, " equal parts");
  if (size.is_number()) return split(x, axis, Axes(count, size.number() / count));
  const int at = axis >= 0 ? resolve_axis(axis, Tensor::max_rank) : resolve_axis(axis, x.rank());
  const Wire rest =
      x.shape().is_ranked() ? sizes_of(x, at + 1, x.rank()) : slice(shape_of(x), 0, at + 1);
  const Wire stacked =
      reshape(x, {leading_sizes(x, at), count, size_of(x, at) / x.integers({count}), rest});
  std::vector<Wire> parts(count);
  for (std::int64_t index = 0; index < count; ++index) parts[index] = pick(stacked, at, index);
  return parts;
}

}  // namespace netlift
