#include <algorithm>
#include <cfloat>
#include <cmath>

#include "compose/channels.h"
#include "compose/patches.h"
#include "compose/resize.h"
#include "ops/pool.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

// Axes whose size is a multiple of the count share one ordinary pooling, which is much faster.
Wire adaptive_pool(Wire x, const Integers& counts, ops::Pool::Kind kind) {
  const auto reduction = kind == ops::Pool::Kind::max ? Reduction::max : Reduction::mean;
  if (std::ranges::count(counts, 1) == std::ssize(counts)) {
    return reduce(reduction, x, axis_range(1, x.rank() - 1), true);
  }
  Integers even(counts.size(), 1);
  for (int axis = 0; axis < std::ssize(counts); ++axis) {
    const Dim& size = x.shape()[axis + 1];
    if (size.is_number() && counts[axis] > 0 && size.number() % counts[axis] == 0) {
      even[axis] = size.number() / counts[axis];
    } else {
      x = adaptive_pool_axis(x, axis + 1, counts[axis], reduction);
    }
  }
  return product(even) == 1 ? x : emit(ops::Pool{kind, even, {even}}, {x});
}

// Unlike other frameworks, Paddle keeps a last window that starts past the input.
ops::Pool rounded_up(ops::Pool pool) {
  pool.window.after.resize(pool.size.size());
  for (int axis = 0; axis < std::ssize(pool.size); ++axis)
    pool.window.after[axis] += pool.window.stride(axis) - 1;
  return pool;
}

// Whether some window may lie wholly in the padding.
bool may_miss_the_input(const ops::Pool& pool) {
  return std::ranges::any_of(axis_range(0, static_cast<int>(pool.size.size())), [&](auto index) {
    const int axis = static_cast<int>(index);
    return std::max(pool.window.pad_before(axis), pool.window.pad_after(axis)) >= pool.size[axis];
  });
}

// Paddle's divisor counts padding at the end only as far as there is padding at the start.
Wire mean_with_padding(ops::Pool pool, Wire x, bool rounds_up) {
  if (pool.window.before == pool.window.after &&
      !(rounds_up && may_miss_the_input(rounded_up(pool)))) {
    pool.window.rounds_up = rounds_up;
    return emit(pool, {x});
  }
  Wire y = emit(rounds_up ? rounded_up(pool) : pool, {x});
  for (int axis = 0; axis < std::ssize(pool.size); ++axis) {
    const Wire starts = arange(size_of(y, axis + 1)) * x.integers({pool.window.stride(axis)});
    const Wire end = size_of(x, axis + 1) + x.integers({pool.window.pad_before(axis)}) * 2;
    const Wire size = x.integers({pool.size[axis]});
    const Wire counted = minimum(end - starts, size);
    y = y * along(cast(size, x.dtype()) / cast(counted, x.dtype()), axis + 1, x.rank());
  }
  return y;
}

Wire sliding_pool(ops::Pool pool, Wire x, bool rounds_up) {
  // Paddle rounds the count of windows towards zero.
  pool.window.takes_short_input = true;
  if (pool.window.padding != ops::Padding::given && (pool.counts_padding || rounds_up)) {
    return with_explicit_padding(
        pool.window, pool.size, {x}, x.shape()[-1],
        [=](const ops::Window& window, const std::vector<Wire>& in) {
          return sliding_pool({pool.kind, pool.size, window, pool.counts_padding, pool.skips_nan},
                              in[0], rounds_up);
        });
  }
  if (pool.counts_padding) return mean_with_padding(pool, x, rounds_up);
  if (rounds_up) pool = rounded_up(pool);
  const Wire y = emit(pool, {x});
  // Paddle starts a maximum at the lowest float.
  return pool.kind == ops::Pool::Kind::max && may_miss_the_input(pool) ? maximum(y, -FLT_MAX) : y;
}

// The p-th root of the sum of p-th powers.
Wire norm_pool(ops::Pool pool, Wire x, bool rounds_up, double order) {
  if (std::isinf(order))
    return sliding_pool({ops::Pool::Kind::max, pool.size, pool.window}, x, rounds_up);
  pool.counts_padding = true;
  const Wire means = emit(rounds_up ? rounded_up(pool) : pool, {power(x, order)});
  return power(means * static_cast<double>(product(pool.size)), 1 / order);
}

// Windows along one axis that differ in length, as two lists.
struct Spans {
  Wire begins;
  Wire ends;
};

// The maximum of each window, and the number of the first pixel that holds it. Taking the last axis
// first makes that the first in row-major order.
std::pair<Wire, Wire> maxima_of(Wire x, const std::vector<Spans>& spans) {
  const Wire image = sizes_of(x, 1, x.rank() - 1);
  const Wire count = reduce_all(Reduction::product, image);
  Wire pixels = broadcast_like(reshape(arange(count), {image, 1}), x);
  for (int axis = x.rank() - 2; axis >= 1; --axis) {
    const auto& [begins, ends] = spans[axis - 1];
    // A window that is shorter than the longest repeats its last element.
    const Wire taps =
        minimum(unsqueeze(begins, {1}) + arange(reduce_all(Reduction::max, ends - begins)),
                unsqueeze(ends - 1, {1}));
    const Wire values = take(x, taps, axis);
    x = reduce(Reduction::max, values, {axis + 1});
    const Wire holders = select(values < unsqueeze(x, {axis + 1}), count, take(pixels, taps, axis));
    pixels = reduce(Reduction::min, holders, {axis + 1});
  }
  return {x, pixels};
}

Wire adaptive_indices(Wire x, const Integers& counts) {
  std::vector<Spans> spans;
  for (int axis = 0; axis < std::ssize(counts); ++axis) {
    const Wire count = x.integers({counts[axis]});
    const Wire starts = arange(count) * size_of(x, axis + 1);
    spans.push_back({starts / count, (starts + size_of(x, axis + 1) + count - 1) / count});
  }
  return maxima_of(x, spans).second;
}

ChannelLayout pooling_layout(OpReader& op) {
  return op.layout(op.type().find("3d") == std::string::npos ? 4 : 5);
}

Integers spatial_list(OpReader& op, const ChannelLayout& layout, std::string_view names) {
  Integers list = op.known_integers(names);
  require(std::ssize(list) == layout.rank - 2, "expected ", layout.rank - 2, " sizes but found ",
          list);
  return list;
}

// Paddle's poolings with indices start from -FLT_MAX and take only greater values, so they skip
// NaN.
Wire above_lowest(Wire x) { return select(x > -FLT_MAX, x, x.scalar(-FLT_MAX)); }

// The same as `above_lowest`, as one fast pooling of size 1. It serves for the maxima themselves,
// since most programs never read the indices.
Wire above_lowest_by_pooling(Wire x) {
  return emit(ops::Pool{ops::Pool::Kind::max, Integers(x.rank() - 2, 1), {}, false, true}, {x});
}

// The index is -1 where nothing is above the lowest float.
void set_mask(OpReader& op, const ChannelLayout& layout, Wire maxima, Wire indices) {
  const Wire mask = select(maxima > -FLT_MAX, indices, indices.scalar(-1));
  op.set_output("Mask", {layout.from_last(int32(mask))});
}

Wire pool(OpReader& op) {
  const std::string type = op.string("pooling_type", "max");
  require(type == "max" || type == "avg" || type == "lp", "the pooling type \"", type,
          "\" is not supported");
  const auto kind = type == "max" ? ops::Pool::Kind::max : ops::Pool::Kind::average;
  const ChannelLayout layout = pooling_layout(op);
  const Wire x = layout.to_last(op.input());
  const bool is_global = op.flag("global_pooling");
  const bool is_adaptive = op.flag("adaptive") || is_global;
  const bool counts_padding = !op.flag("exclusive", true) && type == "avg";
  const bool rounds_up = op.flag("ceil_mode");
  if (is_global) op.sizes("ksize kernel_size");
  const Integers size =
      is_global ? Integers(layout.rank - 2, 1) : spatial_list(op, layout, "ksize kernel_size");
  if (is_adaptive) op.ignore("strides paddings padding_algorithm dilations");
  const bool gives_indices = op.type().ends_with("_with_index");
  const ops::Pool sliding{kind, size, is_adaptive ? ops::Window{} : window_of(op, size),
                          counts_padding, type == "max"};
  if (type == "lp") {
    require(!is_adaptive, "an adaptive norm is not supported");
    return layout.from_last(norm_pool(sliding, x, rounds_up, op.number("norm_type", 2)));
  }
  const Wire y = is_adaptive
                     ? adaptive_pool(gives_indices ? above_lowest_by_pooling(x) : x, size, kind)
                     : sliding_pool(sliding, x, rounds_up);
  if (gives_indices) {
    const Wire found = above_lowest(x);
    set_mask(op, layout, y,
             is_adaptive ? adaptive_indices(found, size)
                         : max_pool_indices(rounds_up ? rounded_up(sliding) : sliding, found, y));
  }
  return layout.from_last(y);
}

// The windows start at multiples of a fractional step, moved by `shift`. Without a size of their
// own they do not overlap. Paddle computes this in float32.
Spans fractional_spans(Wire length, std::int64_t count, std::int64_t size, double shift) {
  const auto real = [](Wire number) { return cast(number, DType::float32); };
  const auto whole = [](Wire number) { return int64(number); };
  const Wire windows = length.integers({count});
  const Wire width = length.integers({size});
  const Wire step = real(length - width) / real(size > 0 ? maximum(windows - 1, 1) : windows);
  Wire phase = step.scalar(shift);
  if (size == 0) {
    const Wire base = length / windows;
    phase = phase *
            minimum(real(base + 2) / step - 1, real(length + 1 - base) / step - real(windows - 1));
  }
  const auto start = [&](Wire index) {
    return whole((real(index) + phase) * step) - whole(phase * step);
  };
  const Wire indices = arange(windows);
  return {maximum(start(indices), 0),
          minimum(size > 0 ? start(indices) + width : start(indices + 1), length)};
}

Wire fractional_pool(OpReader& op) {
  op.ignore("return_mask");
  const double shift = op.number("random_u", 0);
  require(shift != 0, "without random_u its result is random");
  const ChannelLayout layout = pooling_layout(op);
  const Wire x = layout.to_last(op.input());
  const Integers counts = spatial_list(op, layout, "output_size");
  const Integers size = spatial_list(op, layout, "kernel_size");
  std::vector<Spans> spans;
  spans.reserve(counts.size());
  for (int axis = 0; axis < std::ssize(counts); ++axis)
    spans.push_back(fractional_spans(size_of(x, axis + 1), counts[axis], size[axis], shift));
  const auto [maxima, indices] = maxima_of(above_lowest(x), spans);
  set_mask(op, layout, maxima, indices);
  return layout.from_last(maxima);
}

Wire unpool(OpReader& op) {
  require(op.string("unpooling_type", "max") == "max", "only a maximum can be unpooled");
  const ChannelLayout layout = pooling_layout(op);
  const Wire x = layout.to_last(op.input());
  const auto listed = [&](std::string_view names) {
    return x.integers(spatial_list(op, layout, names));
  };
  const Wire reached = (sizes_of(x, 1, x.rank() - 1) - 1) * listed("strides") + listed("ksize") -
                       listed("paddings padding") * 2;
  Wire image = op.sizes("output_size");
  image = image ? slice(image, 0, 2 - layout.rank) : reached;
  return layout.from_last(
      max_unpool(x, layout.to_last(op.input("Indices")), select(image > 0, image, reached)));
}

}  // namespace

OpFamily pooling_ops() {
  return {
      {"pool2d pool3d lp_pool2d", pool, "X ksize"},
      {"max_pool2d_with_index max_pool3d_with_index", pool, "X", "Out Mask"},
      {"fractional_max_pool2d fractional_max_pool3d", fractional_pool, "X", "Out Mask"},
      {"unpool unpool3d", unpool, "X Indices output_size"},
  };
}

}  // namespace netlift::paddle
