#include <algorithm>
#include <cfloat>

#include "compose/patches.h"
#include "ops/conv.h"
#include "ops/pool.h"
#include "tensor/extents.h"
#include "write/common/decompositions/decompositions.h"
#include "write/common/layout.h"

namespace netlift::write {
namespace {

// The number of input elements that a window spans along an axis, dilation included.
std::int64_t dilated_size(const ops::Window& window, const Axes& size, int axis) {
  return (size[axis] - 1) * window.dilation(axis) + 1;
}

ops::Window without_padding(const ops::Window& window, std::size_t rank) {
  ops::Window bare{.before = Axes(rank), .after = Axes(rank)};
  for (int axis = 0; std::cmp_less(axis, rank); ++axis) {
    bare.strides.push_back(window.stride(axis));
    bare.dilations.push_back(window.dilation(axis));
  }
  return bare;
}

// The part of a total of "same" padding that goes before the axis.
template <class Amount>
Amount padding_before(ops::Padding padding, Amount total) {
  return padding == ops::Padding::same ? total / 2 : total - total / 2;
}

// Pads x. `amounts` has, for each spatial axis, the padding before it and after it.
Wire padded_spatially(Wire x, const std::vector<Size>& amounts, Wire fill = {}) {
  const Wire all = size_list(x, {0, 0, 0, 0, size_list(x, amounts)});
  return emit(ops::Pad{}, {x, reshape(all, {x.rank(), 2}), fill});
}

// How far the last window reaches past the end of an axis. It is negative if it stops short.
Wire padding_after(const ops::Window& window, const Axes& size, int axis, Wire length) {
  const auto number = [&](std::int64_t value) { return length.integers({value}); };
  const Wire stride = number(window.stride(axis));
  const Wire end = length + number(window.pad_before(axis));
  const Wire reach = number(dilated_size(window, size, axis));
  const Wire room = maximum(end + number(window.pad_after(axis)) - reach, number(0));
  Wire last_start = (window.rounds_up ? room + stride - 1 : room) / stride * stride;
  if (window.rounds_up) last_start = select(last_start < end, last_start, last_start - stride);
  return last_start + reach - end;
}

// A window's padding as `padded_spatially` takes it, computed at run time if it depends on a free
// size.
std::vector<Size> padding_of(const ops::Window& window, Wire x, const Axes& size) {
  std::vector<Size> amounts;
  const std::optional<ops::Window> known = with_explicit_padding(window, x.shape(), size);
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    if (known && !may_be_shorter_than_window(window, x, size)) {
      amounts.insert(amounts.end(), {known->before[axis], known->after[axis]});
      continue;
    }
    const Wire length = size_of(x, axis + 2);
    if (window.padding == ops::Padding::given) {
      amounts.insert(amounts.end(),
                     {window.pad_before(axis), padding_after(window, size, axis, length)});
      continue;
    }
    const Wire stride = x.integers({window.stride(axis)});
    const Wire reached =
        (length - 1) / stride * stride + x.integers({dilated_size(window, size, axis)});
    const Wire total = maximum(reached - length, 0);
    const Wire before = padding_before(window.padding, total);
    amounts.insert(amounts.end(), {before, total - before});
  }
  return amounts;
}

// A pooling without padding, as one strided slice for each tap along each axis.
Wire pool_by_slices(const ops::Pool& op, Wire x) {
  const bool is_max = op.kind == ops::Pool::Kind::max;
  for (int axis = 0; axis < std::ssize(op.size); ++axis) {
    const std::int64_t last = dilated_size(op.window, op.size, axis) - 1;
    Wire y;
    for (std::int64_t at = 0; at <= last; at += op.window.dilation(axis)) {
      const Wire tap = slice(x, axis + 2, at, at == last ? ops::Slice::past_last : at - last,
                             op.window.stride(axis));
      y = y ? binary(is_max ? BinaryFunction::maximum : BinaryFunction::add, y, tap) : tap;
    }
    x = y;
  }
  return is_max ? x : x / static_cast<double>(product(op.size));
}

Wire decompose_pool(ops::Pool op, Wire x) {
  if (op.skips_nan && decomposes_for_nans(op, x)) {
    const Wire lowest = x.scalar(x.dtype() == DType::float64 ? -DBL_MAX : -FLT_MAX);
    x = select(lowest < x, x, lowest);
    op.skips_nan = pads_with_zeros(op);
    if (!op.skips_nan) return emit(ChannelsFirst{op}, {x});
  }
  const std::vector<Size> amounts = padding_of(op.window, x, op.size);
  const ops::Pool bare{op.kind, op.size, without_padding(op.window, op.size.size())};
  if (is_zeros(size_list(x, amounts))) return pool_by_slices(bare, x);
  const auto pooled = [&](Wire padded) { return emit(ChannelsFirst{bare}, {padded}); };
  if (pads_with_zeros(op)) return pooled(padded_spatially(x, amounts));
  if (op.kind == ops::Pool::Kind::max) {
    // Integers have no -infinity, but padding with the input's minimum cannot win a window either.
    const Wire lowest = is_float(x.dtype()) ? x.scalar(-infinity) : reduce_all(Reduction::min, x);
    return pooled(padded_spatially(x, amounts, lowest));
  }
  const Wire means = pooled(padded_spatially(x, amounts));
  if (op.counts_padding && op.window.padding != ops::Padding::given) return means;
  Wire counted = expand(x.scalar(1), {1, 1, sizes_of(x, 2, x.rank())});
  std::vector<Size> given(amounts.size());
  for (int axis = 0; op.counts_padding && axis < std::ssize(op.size); ++axis) {
    given[2 * axis] = op.window.pad_before(axis);
    given[2 * axis + 1] = op.window.pad_after(axis);
  }
  if (op.counts_padding) counted = padded_spatially(counted, given, x.scalar(1));
  return means / pooled(padded_spatially(counted, {size_list(x, amounts) - size_list(x, given)}));
}

// A transposed convolution without padding, whose result is then cropped or padded to the output's
// size.
Wire decompose_conv_transpose(const NodeWriter& node, const ops::ConvTranspose& op) {
  const Wire x = node[0];
  const Axes size = kernel_size(node[1]);
  const ops::ConvTranspose bare{without_padding(op.window, size.size()), op.groups};
  const Wire whole = emit(ChannelsFirst{bare}, {x, node[1]});
  std::vector<Size> amounts;
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    const bool is_given = op.window.padding == ops::Padding::given;
    const Wire reached = size_of(whole, axis + 2);
    const std::int64_t added = op.output_padding.empty() ? 0 : op.output_padding[axis];
    const Wire cut = x.integers({op.window.pad_before(axis) + op.window.pad_after(axis) - added});
    const Wire wanted = node[2]    ? slice(int64(node[2]), 0, axis, axis + 1)
                        : is_given ? reached - cut
                                   : size_of(x, axis + 2) * x.integers({op.window.stride(axis)});
    const Wire excess = maximum(reached - wanted, 0);
    const Wire before = is_given ? x.integers({op.window.pad_before(axis)})
                                 : padding_before(op.window.padding, excess);
    amounts.insert(amounts.end(), {0 - before, wanted + before - reached});
  }
  return padded_spatially(whole, amounts);
}

Wire decompose_windows(NodeWriter& node, const ChannelsFirst& windowed) {
  if (const auto* pool = windowed.op.as<ops::Pool>()) return decompose_pool(*pool, node[0]);
  if (const auto* transposed = windowed.op.as<ops::ConvTranspose>())
    return decompose_conv_transpose(node, *transposed);
  const ops::Conv& conv = *windowed.op.as<ops::Conv>();
  const Axes size = kernel_size(node[1]);
  return emit(ChannelsFirst{ops::Conv{without_padding(conv.window, size.size()), conv.groups}},
              {padded_spatially(node[0], padding_of(conv.window, node[0], size)), node[1]});
}

// For a convolution or pooling that was added after `channels_first_inside` ran.
template <class T>
Wire between_transposes(NodeWriter& node, const T& op) {
  Wires inputs = node.inputs();
  const int rank = inputs[0].rank();
  inputs[0] = channels_first(inputs[0], rank);
  return channels_last(emit(ChannelsFirst{op}, inputs), rank);
}

}  // namespace

Axes kernel_size(Wire kernel) { return kernel.shape().part(0, kernel.rank() - 2).sizes(); }

std::optional<ops::Window> with_explicit_padding(const ops::Window& window, const Shape& x,
                                                 const Axes& size) {
  ops::Window result = without_padding(window, size.size());
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    const Dim length = x.is_ranked() ? x[axis + 2] : Dim::unknown();
    const std::int64_t stride = window.stride(axis);
    const std::int64_t reach = dilated_size(window, size, axis);
    std::int64_t& before = result.before[axis];
    std::int64_t& after = result.after[axis];
    if (length.is_number()) {
      const WindowGeometry geometry = window.geometry(axis, length.number(), size[axis]);
      before = geometry.before;
      after = std::max(geometry.after,
                       (geometry.output - 1) * stride + reach - geometry.input - before);
    } else if (window.padding == ops::Padding::given) {
      before = window.pad_before(axis);
      after = window.pad_after(axis) + (window.rounds_up ? stride - 1 : 0);
      if (window.rounds_up && after >= reach) return std::nullopt;
    } else {
      if (reach > 1 && floor_div(length, stride) * stride != length && stride > 1)
        return std::nullopt;
      const std::int64_t total = std::max<std::int64_t>(reach - stride, 0);
      before = padding_before(window.padding, total);
      after = total - before;
    }
  }
  return result;
}

std::optional<ops::ConvTranspose> with_explicit_padding(const ops::ConvTranspose& op,
                                                        const NodeWriter& node) {
  const Axes size = kernel_size(node[1]);
  ops::ConvTranspose result{without_padding(op.window, size.size()), op.groups};
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    const std::int64_t stride = op.window.stride(axis);
    const Dim excess = (node[0].shape()[axis + 2] - 1) * stride +
                       dilated_size(op.window, size, axis) - node.result().shape()[axis + 2];
    if (!excess.is_number()) return std::nullopt;
    const std::int64_t before =
        op.window.padding == ops::Padding::given
            ? op.window.pad_before(axis)
            : padding_before(op.window.padding, std::max<std::int64_t>(excess.number(), 0));
    const std::int64_t after = excess.number() - before;
    if (-after >= stride) return std::nullopt;
    // Runtimes are fastest with symmetric padding, so output padding makes up the difference.
    const std::int64_t added = before > after && before - after < stride
                                   ? before - after
                                   : std::max<std::int64_t>(-after, 0);
    result.window.before[axis] = before;
    result.window.after[axis] = after + added;
    result.output_padding.push_back(added);
  }
  return result;
}

bool may_be_shorter_than_window(const ops::Window& window, Wire x, const Axes& size) {
  if (!window.takes_short_input || window.padding != ops::Padding::given) return false;
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    const Dim length = x.shape()[axis + 2];
    const std::int64_t needed =
        dilated_size(window, size, axis) - window.pad_before(axis) - window.pad_after(axis);
    if (!length.is_number() && window.stride(axis) > 1 && needed > 1 && !window.rounds_up &&
        !(length - needed).is_never_negative()) {
      return true;
    }
  }
  return false;
}

Wire convolution_as_matmul(const NodeWriter& node, const Op& op) {
  const int rank = node[0].rank();
  const Axes size = kernel_size(node[1]);
  const std::int64_t taps = product(size);
  const std::int64_t filters = node.result().shape()[1].number();
  const Wire x = channels_last(node[0], rank);
  if (const auto* conv = op.as<ops::Conv>()) {
    const std::int64_t groups = conv->groups;
    const std::int64_t channels = node[1].shape()[-2].number();
    const Wire patches = unfold(x, size, conv->window);
    const Wire rows = transpose(reshape(patches, {-1, taps, groups, channels}), {2, 0, 1, 3});
    const Wire kernel = move_axis(reshape(node[1], {taps * channels, groups, -1}), 1, 0);
    const Wire y = move_axis(matmul(merge_axes(rows, 2, 4), kernel), 0, 1);
    return channels_first(reshape(y, {sizes_of(patches, 0, rank - 1), filters}), rank);
  }
  const auto& transposed = *op.as<ops::ConvTranspose>();
  const ops::Window& window = transposed.window;
  const auto has_any = [](const Axes& amounts) {
    return std::ranges::any_of(amounts, std::identity());
  };
  if (node[2] || window.padding != ops::Padding::given || has_any(window.before) ||
      has_any(window.after) || has_any(transposed.output_padding)) {
    return {};
  }
  const std::int64_t groups = transposed.groups;
  const std::int64_t channels = node[0].shape()[1].number() / groups;
  const Wire kernel = reshape(channels_first_kernel(node[1], groups), {groups, channels, -1});
  const Wire spread = matmul(move_axis(reshape(x, {-1, groups, channels}), 1, 0), kernel);
  const Wire patches = reshape(move_axis(spread, 0, 1), {sizes_of(x, 0, rank - 1), filters, taps});
  std::vector<Size> image;
  image.reserve(size.size());
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    image.emplace_back((size_of(x, axis + 1) - 1) * x.integers({window.stride(axis)}) +
                       x.integers({dilated_size(window, size, axis)}));
  }
  return channels_first(fold(move_axis(patches, -1, -2), size_list(x, image), size, window), rank);
}

bool pads_with_zeros(const ops::Pool& op) { return op.skips_nan && op.counts_padding; }

bool comes_after_convolution(Wire x) {
  // Without a bound, a long chain of other nodes would take quadratic time.
  constexpr int most_nodes_between = 200;
  const Node* node = x.graph().producer(x.value());
  for (int count = 0; count < most_nodes_between; ++count) {
    if (node == nullptr || node->inputs.empty() || !node->inputs[0]) break;
    const auto* windows = node->op.as<ChannelsFirst>();
    if (windows != nullptr && windows->op.as<ops::Pool>() == nullptr) return true;
    node = x.graph().producer(node->inputs[0]);
  }
  return false;
}

bool decomposes_for_nans(const ops::Pool& op, Wire x) {
  // The decomposition writes a few ops for each tap along each axis.
  constexpr std::int64_t most_taps = 64;
  return op.kind == ops::Pool::Kind::max && is_float(x.dtype()) &&
         std::ranges::max(op.size) <= most_taps && !comes_after_convolution(x);
}

bool pads_more_than_given(const ops::Window& window, const ops::Window& padded) {
  for (int axis = 0; window.padding == ops::Padding::given && axis < std::ssize(padded.after);
       ++axis) {
    if (padded.after[axis] > window.pad_after(axis)) return true;
  }
  return false;
}

Fact channels_first_result(const NodeWriter& node) {
  const Shape& shape = node.result().shape();
  return {node[0].dtype(), {shape[0], shape[3], shape[1], shape[2]}};
}

Wire filters_first(Wire kernel) {
  Axes order = axis_range(0, kernel.rank() - 2);
  order.insert(order.begin(), {kernel.rank() - 1, kernel.rank() - 2});
  return transpose(kernel, order);
}

Wire channels_first_kernel(Wire kernel, std::int64_t groups) {
  const int spatial = kernel.rank() - 2;
  Axes order = axis_range(0, spatial);
  order.insert(order.begin(), {spatial + 1, spatial, spatial + 2});
  const Wire grouped = reshape(kernel, {sizes_of(kernel, 0, spatial + 1), groups, -1});
  return merge_axes(transpose(grouped, order), 0, 2);
}

void add_window_decompositions(TranslationTable& table) {
  table.add<ChannelsFirst>(decompose_windows);
  table.add<ops::Conv>(between_transposes<ops::Conv>);
  table.add<ops::ConvTranspose>(between_transposes<ops::ConvTranspose>);
  table.add<ops::Pool>(between_transposes<ops::Pool>);
}

}  // namespace netlift::write
