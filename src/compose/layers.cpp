#include "compose/layers.h"

#include <algorithm>
#include <cmath>

#include "compose/deferred.h"
#include "ops/gather.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "ops/range.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/top_k.h"

#include "tensor/extents.h"

namespace netlift::oplist {
namespace {

// Bounds the nodes that one op of a file can ask for.
constexpr std::int64_t most_parts = 1 << 16;

Wire product_of(Wire sizes) { return reduce(ops::Reduce::Kind::product, sizes, {0}, true); }

// Gathering, unlike slicing, gives a list of known length even if x's rank is unknown.
Wire leading_sizes(Wire x, std::int64_t axis) {
  if (axis < 0) return slice(shape_of(x), 0, 0, axis);
  resolve_axis(axis, Tensor::max_rank + 1);
  return emit(ops::Gather{}, {shape_of(x), x.integers(axis_range(0, static_cast<int>(axis)))});
}

// An axis before which x is cut in two, so that its rank is allowed too.
int cut_axis(Wire x, std::int64_t axis) {
  return axis == x.rank() ? x.rank() : resolve_axis(axis, x.rank());
}

Wire split_channels(Wire x, std::int64_t groups) {
  require(groups > 0 && may_equal(floor_div(x.shape()[-1], groups) * groups, x.shape()[-1]), "the ",
          x.shape()[-1], " channels cannot form ", groups, " groups");
  const Wire width = size_of(x, -1) / x.integers({groups});
  return reshape(x, {sizes_of(x, 0, x.rank() - 1), groups, width});
}

}  // namespace

Axes Layout::spatial_axes() const {
  return is_channels_last ? axis_range(1, rank - 1) : axis_range(2, rank);
}

Wire Layout::to_last(Wire x) const {
  if (is_channels_last) return with_rank(x, rank);
  Axes order = spatial_axes();
  order.insert(order.begin(), 0);
  order.push_back(1);
  return transpose(x, order);
}

Wire Layout::from_last(Wire x) const {
  if (is_channels_last) return x;
  Axes order = axis_range(0, rank - 1);
  order.insert(order.begin() + std::min(1, rank - 1), rank - 1);
  return transpose(x, order);
}

Wire with_rank(Wire x, int rank) {
  if (!x.shape().is_ranked()) return reshape(x, {leading_sizes(x, rank)});
  require(x.rank() == rank, "expected ", rank, " axes but found the shape ", x.shape());
  return x;
}

Wire once_known(bool is_settled, const std::vector<Wire>& operands, const Fact& outline,
                const std::function<Wire(const std::vector<Wire>&)>& build) {
  if (is_settled) return build(operands);
  const auto later = [build](Graph&, const std::vector<Wire>& known) {
    return std::vector{build(known)};
  };
  return emit(ops::Deferred{later, {outline}}, operands);
}

Wire once_ranked(Wire x, const std::function<Wire(Wire)>& build) {
  return once_known(x.shape().is_ranked(), {x}, {x.dtype(), Shape::unranked()},
                    [build](const std::vector<Wire>& known) { return build(known[0]); });
}

Wire aligned(Wire y, Wire x, std::int64_t axis) {
  require(axis >= 0 && axis <= static_cast<int>(Tensor::max_rank), "there is no axis ", axis);
  if (!x.shape().is_ranked() || !y.shape().is_ranked()) {
    const auto later = [axis](const std::vector<Wire>& known) {
      return aligned(known[0], known[1], axis);
    };
    return once_known(false, {y, x}, {y.dtype(), Shape::unranked()}, later);
  }
  if (y.rank() == 0) return y;
  while (axis + y.rank() > x.rank() && y.rank() > 0 && y.shape()[-1] == 1) y = squeeze(y, {-1});
  require(axis + y.rank() <= x.rank(), "a tensor of the shape ", y.shape(), " does not fit ",
          x.shape(), " from axis ", axis, " on");
  return unsqueeze(y, axis_range(y.rank(), x.rank() - static_cast<int>(axis)));
}

Wire per_channel(Wire values, Wire x, bool is_channels_last) {
  values = cast(values.shape().is_ranked() && values.rank() == 1 ? values : reshape(values, {-1}),
                x.dtype());
  return is_channels_last ? values : aligned(values, x, 1);
}

Wire scale_channels(Wire x, Wire scale, Wire offset, bool is_channels_last) {
  if (scale) x = x * per_channel(scale, x, is_channels_last);
  return offset ? x + per_channel(offset, x, is_channels_last) : x;
}

Wire batch_norm(Wire x, const BatchStatistics& statistics, bool is_channels_last) {
  Wire scale = unary(UnaryFunction::rsqrt, statistics.variance + statistics.epsilon);
  if (statistics.scale) scale = scale * statistics.scale;
  const Wire shift = statistics.mean * scale;
  return scale_channels(x, scale, statistics.offset ? statistics.offset - shift : -shift,
                        is_channels_last);
}

Wire group_norm(Wire x, const Layout& layout, std::int64_t groups, double epsilon) {
  const Wire last = layout.to_last(x);
  Axes axes = axis_range(1, layout.rank - 1);
  axes.push_back(layout.rank);
  const Wire y = emit(ops::Normalize{axes, epsilon}, {split_channels(last, groups)});
  return layout.from_last(reshape(y, {shape_of(last)}));
}

std::vector<Wire> local_response_norm(Wire x, const Layout& layout, const LocalResponse& response) {
  require(response.size % 2 == 1, "the size ", response.size, " must be odd and positive");
  x = layout.to_last(x);
  // Each pixel's channels become a row of one channel, along which a pooling slides.
  const Wire rows = reshape(x * x, {-1, size_of(x, -1), 1});
  const ops::Pool mean{
      ops::Pool::Kind::average, {response.size}, {.padding = ops::Padding::same}, true};
  const Wire means = reshape(emit(mean, {rows}), {shape_of(x)});
  const Wire base = means * (response.scale * static_cast<double>(response.size)) + response.bias;
  // These two have vector kernels, which a general power lacks.
  const Wire factor = unary(UnaryFunction::exp, unary(UnaryFunction::log, base) * -response.power);
  return {layout.from_last(x * factor), layout.from_last(base)};
}

Wire shuffle_channels(Wire x, const Layout& layout, std::int64_t groups) {
  const Wire last = layout.to_last(x);
  return layout.from_last(reshape(swap_last_axes(split_channels(last, groups)), {shape_of(last)}));
}

Wire conv_kernel(Wire weights) {
  Axes order = axis_range(2, weights.rank());
  order.insert(order.end(), {1, 0});
  return transpose(weights, order);
}

Wire transposed_conv_kernel(Wire weights, std::int64_t groups) {
  const int rank = weights.rank();
  require(rank >= 3, "a filter needs three axes or more, not ", weights.shape());
  const Wire grouped = reshape(weights, {groups, -1, sizes_of(weights, 1, rank)});
  Axes order = axis_range(3, rank + 1);
  order.insert(order.end(), {1, 0, 2});
  return merge_axes(transpose(grouped, order), rank - 1, rank + 1);
}

Wire flatten_from(Wire x, std::int64_t axis) {
  if (x.shape().is_ranked()) return merge_axes(x, cut_axis(x, axis), x.rank());
  return reshape(x, {leading_sizes(x, axis), product_of(slice(shape_of(x), 0, axis))});
}

Wire as_matrix(Wire x, std::int64_t axis) {
  if (x.shape().is_ranked()) return merge_axes(flatten_from(x, axis), 0, cut_axis(x, axis));
  const Wire sizes = shape_of(x);
  return reshape(x, {product_of(slice(sizes, 0, 0, axis)), product_of(slice(sizes, 0, axis))});
}

Wire reshape_copying_zeros(Wire x, Wire sizes) {
  // A reshape that copies no size is easier on the rewrites.
  if (const auto known = sizes.fact().integers()) {
    std::vector<Size> resolved(known->begin(), known->end());
    for (std::int64_t axis = 0; axis < std::ssize(*known); ++axis) {
      if ((*known)[axis] == 0) resolved[axis] = size_of(x, axis);
    }
    return reshape(x, resolved);
  }
  const auto& traced = sizes.fact().elements;
  const bool may_copy = !traced || std::ranges::any_of(*traced, [](const Dim& size) {
    return size.is_unknown() || size == 0;
  });
  return emit(ops::Reshape{may_copy}, {x, size_list(x, {sizes})});
}

Wire shape_of(Wire x) { return emit(ops::ShapeOf{}, {x}); }

Wire swap_last_axes(Wire x) { return x.rank() < 2 ? x : move_axis(x, -1, -2); }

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

Wire scaled_size(Wire x, std::int64_t axis, double factor) {
  require(factor > 0, "the scale ", factor, " must be positive");
  const Wire size = size_of(x, axis);
  if (factor == std::floor(factor)) return size * factor;
  // Paddle 3 keeps a factor as a double, and multiplies in that.
  const DType precision = factor == static_cast<float>(factor) ? DType::float32 : DType::float64;
  return cast(cast(size, precision) * factor, DType::int64);
}

Wire resize_by(Wire x, const ops::Resize& resize, const std::vector<double>& factors) {
  // For whole factors, stepping by the ratio of the sizes is the same.
  if (std::ranges::all_of(factors, [](double factor) { return factor == std::floor(factor); })) {
    std::vector<Size> sizes(factors.size());
    for (std::size_t i = 0; i < factors.size(); ++i)
      sizes[i] = scaled_size(x, resize.axes[i], factors[i]);
    return emit(resize, {x, size_list(x, sizes)});
  }
  for (std::size_t i = 0; i < factors.size(); ++i) {
    ops::Resize along = resize;
    along.axes = {resize.axes[i]};
    along.factor = factors[i];
    x = emit(along, {x, scaled_size(x, resize.axes[i], factors[i])});
  }
  return x;
}

Wire count_to(Wire count) { return emit(ops::Range{}, {count.scalar(0), count, count.scalar(1)}); }

Wire combine(BinaryFunction function, const std::vector<Wire>& parts) {
  require(!parts.empty(), "there is no input");
  Wire result = parts[0];
  for (const Wire part : std::span(parts).subspan(1)) result = binary(function, result, part);
  return result;
}

Wire index_of_extreme(Wire x, std::int64_t axis, bool largest) {
  return emit_all(ops::TopK{axis, largest}, {x, x.integers({1})})[1];
}

}  // namespace netlift::oplist
