// Products, windows, normalisation and resizing.
#include <algorithm>

#include "base/fail.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "write/common/layout.h"
#include "write/paddle/dialect.h"

namespace netlift::paddle_writer {
namespace {

using writing::ChannelsFirst;

Attributes sliding_attributes(const ops::Window& window, std::size_t rank) {
  Axes strides;
  Axes paddings;
  const bool is_even = window.before == window.after;
  for (int axis = 0; std::cmp_less(axis, rank); ++axis) {
    strides.push_back(window.stride(axis));
    paddings.push_back(window.pad_before(axis));
    if (!is_even) paddings.push_back(window.pad_after(axis));
  }
  return {{"strides", strides},
          {"paddings", paddings},
          {"padding_algorithm", window.padding == ops::Padding::same ? "SAME" : "EXPLICIT"},
          {"data_format", rank == 2 ? "NCHW" : "NCDHW"}};
}

// Paddle's own same padding drops a dilation.
std::optional<ops::Window> sliding_window(const ops::Window& window, Wire x, const Axes& size) {
  if (std::optional<ops::Window> known = writing::settled(window, x.shape(), size)) return known;
  const bool is_plain = std::ranges::count(window.dilations, 1) == std::ssize(window.dilations);
  if (window.padding != ops::Padding::same || !is_plain) return std::nullopt;
  return ops::Window{window.strides, Axes(size.size(), 1), ops::Padding::same};
}

Wire write_convolution(Call& call, const std::string& type, Wire x, const Shape& result,
                       const ops::Window& window, std::int64_t groups, Wire filter,
                       Attributes attributes = {}) {
  attributes.merge(sliding_attributes(window, filter.rank() - 2));
  attributes.insert({{"dilations", window.dilations}, {"groups", groups}});
  return write(call, type, {{"Input", x}, {"Filter", call.weight(filter)}}, attributes,
               {{"Output", {x.dtype(), result}}})[0];
}

Wire write_conv(Call& call, const ops::Conv& op) {
  const Axes size = writing::kernel_size(call[1]);
  const std::optional<ops::Window> window = sliding_window(op.window, call[0], size);
  if (!window) return {};
  const bool is_depthwise = op.groups > 1 && call[1].shape()[-2] == 1;
  const std::string type = size.size() == 3 ? "conv3d"
                           : is_depthwise   ? "depthwise_conv2d"
                                            : "conv2d";
  const Wire filter = writing::filters_first(call[1]);
  const Shape& shape = call.result().shape();
  const std::int64_t stride = window->strides.empty() ? 1 : window->strides.back();
  if (call[0].shape()[1] != 1 || stride == 1 || (shape[-1] - 2).is_never_negative())
    return write_convolution(call, type, call[0], shape, *window, op.groups, filter);
  // Paddle 3's oneDNN kernel miscomputes a strided convolution of one channel that has only one
  // window across its width. So it gets one more, which is then cut off.
  if (window->padding != ops::Padding::given) return {};
  Axes added(shape.rank());
  added.back() = stride;
  const Wire wider = pad(call[0], Axes(shape.rank()), added);
  return slice(write_convolution(call, type, wider, shape.with(-1, shape[-1] + 1), *window,
                                 op.groups, filter),
               -1, 0, -1);
}

Wire write_conv_transpose(Call& call, const ops::ConvTranspose& given) {
  const std::optional<ops::ConvTranspose> op = writing::settled(given, call);
  if (!op) return {};
  const bool adds = std::ranges::max(op->output_padding) > 0;
  return write_convolution(
      call, text("conv", call[0].rank() - 2, "d_transpose"), call[0], call.result().shape(),
      op->window, op->groups, writing::channels_first_kernel(call[1], op->groups),
      {{"output_padding", adds ? op->output_padding : Axes{}}, {"output_size", Axes{}}});
}

Wire write_pool(Call& call, const ops::Pool& op) {
  const bool is_max = op.kind == ops::Pool::Kind::max;
  const std::optional<ops::Window> window = sliding_window(op.window, call[0], op.size);
  if (!window || !is_float(call[0].dtype()) || std::ranges::max(window->dilations) > 1) return {};
  if (writing::pads_with_zeros(op) || writing::can_afford_exact_maximum(op, call[0])) return {};
  const bool counts_padding = !is_max && op.counts_padding;
  const bool is_even = window->padding == ops::Padding::given && window->before == window->after;
  if (counts_padding && (!is_even || writing::overhangs(op.window, *window))) return {};
  Attributes attributes = sliding_attributes(*window, op.size.size());
  attributes.insert({{"pooling_type", is_max ? "max" : "avg"},
                     {"ksize", op.size},
                     {"exclusive", !counts_padding},
                     {"global_pooling", false},
                     {"adaptive", false},
                     {"ceil_mode", false}});
  return write(call, text("pool", op.size.size(), "d"), {{"X", call[0]}}, attributes);
}

void add_row(Axes& list, std::int64_t value) {
  if (!list.empty()) list.insert(list.begin(), value);
}

// Paddle has no windows along one axis, so a sequence becomes an image of one row.
template <class T>
Wire as_one_row(const Call& call, T op) {
  add_row(op.window.strides, 1);
  add_row(op.window.dilations, 1);
  add_row(op.window.before, 0);
  add_row(op.window.after, 0);
  if constexpr (requires { op.size; }) add_row(op.size, 1);
  if constexpr (requires { op.output_padding; }) add_row(op.output_padding, 0);
  const Wires inputs{unsqueeze(call[0], {2}), call[1] ? unsqueeze(call[1], {0}) : Wire(),
                     call[2] ? size_list(call[0], {1, call[2]}) : Wire()};
  return squeeze(emit(ChannelsFirst{op}, inputs), {2});
}

Wire write_windows(Call& call, const ChannelsFirst& node) {
  require(call[0].rank() <= 5, "it has no windows along more than 3 axes");
  const bool is_flat = call[0].rank() == 3;
  if (const auto* conv = node.op.as<ops::Conv>())
    return is_flat ? as_one_row(call, *conv) : write_conv(call, *conv);
  if (const auto* pool = node.op.as<ops::Pool>())
    return is_flat ? as_one_row(call, *pool) : write_pool(call, *pool);
  const ops::ConvTranspose& transposed = *node.op.as<ops::ConvTranspose>();
  return is_flat ? as_one_row(call, transposed) : write_conv_transpose(call, transposed);
}

Wire write_normalize(Call& call, const ops::Normalize& op) {
  const Wire x = call[0];
  const std::optional<int> first = writing::first_of_last_axes(op.axes, x.shape());
  // Paddle refuses a larger epsilon.
  if (!first || *first == 0 || !op.centers || op.epsilon >= 1e-3 || x.dtype() != DType::float32)
    return {};
  const Shape block = x.shape().part(*first, x.rank());
  if (!block.is_fixed()) return {};
  const auto all = [&](double value) { return expand(x.scalar(value), {block.size().number()}); };
  const Fact statistic{x.dtype(), x.shape().part(0, *first)};
  return write(call, "layer_norm", {{"X", x}, {"Scale", all(1)}, {"Bias", all(0)}},
               {{"begin_norm_axis", *first}, {"epsilon", op.epsilon}},
               {{"Y", x.fact()}, {"Mean", statistic}, {"Variance", statistic}})[0];
}

// Paddle 3's oneDNN kernel samples at half pixels whatever the attributes say, so the node must
// suit both that and Paddle's own kernel.
bool has_native_resize(const Call& call, const ops::Resize& op) {
  using enum ops::Resize::Grid;
  const bool is_nearest = op.method == ops::Resize::Method::nearest;
  if (!is_nearest && op.method != ops::Resize::Method::linear) return false;
  const auto is_enlarged_evenly = [&](std::int64_t axis) {
    return writing::whole_factor(call, axis).has_value();
  };
  const ops::Resize own{op.axes, op.method, is_nearest ? asymmetric : half_pixel_or_first,
                        ops::Resize::Rounding::down};
  return (!is_nearest || std::ranges::all_of(op.axes, is_enlarged_evenly)) &&
         writing::samples_alike(call, op, own) &&
         writing::samples_alike(call, op, {op.axes, op.method, half_pixel});
}

Wire write_resize(Call& call, const ops::Resize& op) {
  const Wire x = call[0];
  if (const Wire turned = writing::resize_channels_first(call, op)) return turned;
  const auto is_spatial = [&](std::int64_t axis) { return resolve_axis(axis, x.rank()) >= 2; };
  if (x.rank() != 4 || x.dtype() != DType::float32 || !std::ranges::all_of(op.axes, is_spatial))
    return {};
  if (!has_native_resize(call, op)) return {};
  std::vector<Size> sizes{size_of(x, 2), size_of(x, 3)};
  for (std::int64_t index = 0; index < std::ssize(op.axes); ++index)
    sizes[resolve_axis(op.axes[index], 4) - 2] =
        slice(writing::as_list(call[1]), 0, index, index + 1);
  const Wire list = size_list(x, sizes);
  const std::optional<Axes> known = list.fact().integers();
  const std::string method = op.method == ops::Resize::Method::nearest ? "nearest" : "bilinear";
  const Attributes attributes{{"interp_method", method},
                              {"align_corners", false},
                              {"align_mode", 0},
                              {"data_layout", "NCHW"},
                              {"scale", std::vector<double>{}},
                              {"out_d", -1},
                              {"out_h", known ? (*known)[0] : -1},
                              {"out_w", known ? (*known)[1] : -1}};
  return write(call, method + "_interp_v2",
               {{"X", x}, {"OutSize", known ? Wire() : cast(list, DType::int32)}}, attributes);
}

// True if the sums may have no terms while the result still has elements.
bool may_sum_nothing(const Call& call) {
  const Dim& terms = call[0].shape()[-1];
  const auto vanishes_too = [&](const Dim& size) {
    return !size.is_number() && (terms - size).is_never_negative();
  };
  return writing::may_be_zero(terms) && writing::may_be_zero(call[1].shape()[-2]) &&
         std::ranges::none_of(call.result().shape().dims(), vanishes_too);
}

Wire write_product(Call& call, const ops::MatMul& /*op*/) {
  Wire a = call[0];
  Wire b = call[1];
  // Its predictor has no product of integers.
  if (is_integer(a.dtype()))
    return reduce(ops::Reduce::Kind::sum, unsqueeze(a, {-1}) * unsqueeze(b, {-3}), {-2});
  // Paddle's kernels leave the result unwritten then, so each sum gains a term of zero.
  if (may_sum_nothing(call)) {
    a = writing::extended(a, a.rank() - 1, a.scalar(0));
    b = writing::extended(b, b.rank() - 2, b.scalar(0));
  }
  return write(call, "matmul_v2", {{"X", call.weight(a)}, {"Y", call.weight(b)}},
               {{"trans_x", false}, {"trans_y", false}});
}

}  // namespace

void add_network_ops(Table& table) {
  table.add<ChannelsFirst>(write_windows);
  table.add<ops::Normalize>(write_normalize);
  table.add<ops::Resize>(write_resize);
  table.add<ops::MatMul>(write_product);
}

}  // namespace netlift::paddle_writer
