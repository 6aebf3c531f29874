// Matrix products, convolutions, pooling, normalisation and resizing.
#include <algorithm>

#include "base/fail.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "write/common/layout.h"
#include "write/paddle/dialect.h"

namespace netlift::write::paddle {
namespace {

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

// The window to write, or nothing if the node has to be decomposed. Paddle's "SAME" padding ignores
// a dilation.
std::optional<ops::Window> sliding_window(const ops::Window& window, Wire x, const Axes& size) {
  if (std::optional<ops::Window> known = with_explicit_padding(window, x.shape(), size))
    return known;

  if (window.padding != ops::Padding::same || !are_all_ones(window.dilations)) return std::nullopt;
  return ops::Window{window.strides, Axes(size.size(), 1), ops::Padding::same};
}

Wire write_convolution(NodeWriter& node, const std::string& type, Wire x, const Shape& result,
                       const ops::Window& window, std::int64_t groups, Wire filter,
                       Attributes attributes = {}) {
  attributes.merge(sliding_attributes(window, filter.rank() - 2));
  attributes.insert({{"dilations", window.dilations}, {"groups", groups}});
  return write_op(node, type, {{"Input", x}, {"Filter", node.weight(filter)}}, attributes,
                  {{"Output", {x.dtype(), result}}})[0];
}

Wire write_conv(NodeWriter& node, const ops::Conv& op) {
  const Axes size = kernel_size(node[1]);
  const std::optional<ops::Window> window = sliding_window(op.window, node[0], size);
  if (!window) return {};
  const bool is_depthwise = op.groups > 1 && node[1].shape()[-2] == 1;
  const std::string type = size.size() == 3 ? "conv3d"
                           : is_depthwise   ? "depthwise_conv2d"
                                            : "conv2d";
  const Wire filter = filters_first(node[1]);
  const Shape& shape = node.result().shape();
  const std::int64_t stride = window->strides.empty() ? 1 : window->strides.back();
  if (node[0].shape()[1] != 1 || stride == 1 || (shape[-1] - 2).is_never_negative())
    return write_convolution(node, type, node[0], shape, *window, op.groups, filter);
  // Paddle 3's oneDNN kernel miscomputes a strided convolution of one channel whose output is one
  // column wide. So the input is padded to give one more column, which is then cut off.
  if (window->padding != ops::Padding::given) return {};
  const Wire wider = pad_axis(node[0], -1, 0, stride);
  return slice(write_convolution(node, type, wider, shape.with(-1, shape[-1] + 1), *window,
                                 op.groups, filter),
               -1, 0, -1);
}

Wire write_conv_transpose(NodeWriter& node, const ops::ConvTranspose& given) {
  const std::optional<ops::ConvTranspose> op = with_explicit_padding(given, node);
  if (!op) return {};
  const bool adds = std::ranges::max(op->output_padding) > 0;
  return write_convolution(
      node, text("conv", node[0].rank() - 2, "d_transpose"), node[0], node.result().shape(),
      op->window, op->groups, channels_first_kernel(node[1], op->groups),
      {{"output_padding", adds ? op->output_padding : Axes{}}, {"output_size", Axes{}}});
}

Wire write_pool(NodeWriter& node, const ops::Pool& op) {
  const bool is_max = op.kind == ops::Pool::Kind::max;
  const std::optional<ops::Window> window = sliding_window(op.window, node[0], op.size);
  if (!window || !is_float(node[0].dtype()) || std::ranges::max(window->dilations) > 1) return {};
  if (pads_with_zeros(op) || decomposes_for_nans(op, node[0])) return {};
  const bool counts_padding = !is_max && op.counts_padding;
  const bool is_even = window->padding == ops::Padding::given && window->before == window->after;
  if (counts_padding && (!is_even || pads_more_than_given(op.window, *window))) return {};
  Attributes attributes = sliding_attributes(*window, op.size.size());
  attributes.insert({{"pooling_type", is_max ? "max" : "avg"},
                     {"ksize", op.size},
                     {"exclusive", !counts_padding},
                     {"global_pooling", false},
                     {"adaptive", false},
                     {"ceil_mode", false}});
  return write_op(node, text("pool", op.size.size(), "d"), {{"X", node[0]}}, attributes);
}

void add_row(Axes& list, std::int64_t value) {
  if (!list.empty()) list.insert(list.begin(), value);
}

// Paddle has no 1-D convolution or pooling, so a sequence becomes an image of one row.
template <class T>
Wire as_one_row(const NodeWriter& node, T op) {
  add_row(op.window.strides, 1);
  add_row(op.window.dilations, 1);
  add_row(op.window.before, 0);
  add_row(op.window.after, 0);
  if constexpr (requires { op.size; }) add_row(op.size, 1);
  if constexpr (requires { op.output_padding; }) add_row(op.output_padding, 0);
  const Wires inputs{unsqueeze(node[0], {2}), node[1] ? unsqueeze(node[1], {0}) : Wire(),
                     node[2] ? size_list(node[0], {1, node[2]}) : Wire()};
  return squeeze(emit(ChannelsFirst{op}, inputs), {2});
}

Wire write_windows(NodeWriter& node, const ChannelsFirst& windowed) {
  require(node[0].rank() <= 5, "it has no windows along more than 3 axes");
  const bool is_flat = node[0].rank() == 3;
  if (const auto* conv = windowed.op.as<ops::Conv>())
    return is_flat ? as_one_row(node, *conv) : write_conv(node, *conv);
  if (const auto* pool = windowed.op.as<ops::Pool>())
    return is_flat ? as_one_row(node, *pool) : write_pool(node, *pool);
  const ops::ConvTranspose& transposed = *windowed.op.as<ops::ConvTranspose>();
  return is_flat ? as_one_row(node, transposed) : write_conv_transpose(node, transposed);
}

Wire write_normalize(NodeWriter& node, const ops::Normalize& op) {
  const Wire x = node[0];
  const std::optional<int> first = first_of_last_axes(op.axes, x.shape());
  // Paddle refuses a larger epsilon.
  if (!first || *first == 0 || !op.centers || op.epsilon >= 1e-3 || x.dtype() != DType::float32)
    return {};
  const Shape block = x.shape().part(*first, x.rank());
  if (!block.is_fixed()) return {};
  const auto all = [&](double value) { return expand(x.scalar(value), {block.size().number()}); };
  const Fact statistic{x.dtype(), x.shape().part(0, *first)};
  return write_op(node, "layer_norm", {{"X", x}, {"Scale", all(1)}, {"Bias", all(0)}},
                  {{"begin_norm_axis", *first}, {"epsilon", op.epsilon}},
                  {{"Y", x.fact()}, {"Mean", statistic}, {"Variance", statistic}})[0];
}

// Paddle 3's oneDNN kernel samples at half pixels whatever the attributes say, so the node must
// suit both that and Paddle's own kernel.
bool has_native_resize(const NodeWriter& node, const ops::Resize& op) {
  using enum ops::Resize::Grid;
  const bool is_nearest = op.method == ops::Resize::Method::nearest;
  if (!is_nearest && op.method != ops::Resize::Method::linear) return false;
  const auto is_enlarged_evenly = [&](std::int64_t axis) {
    return whole_factor(node, axis).has_value();
  };
  const ops::Resize own{op.axes, op.method, is_nearest ? asymmetric : half_pixel_or_first,
                        ops::Resize::Rounding::down};
  return (!is_nearest || std::ranges::all_of(op.axes, is_enlarged_evenly)) &&
         resizes_identically(node, op, own) &&
         resizes_identically(node, op, {op.axes, op.method, half_pixel});
}

Wire write_resize(NodeWriter& node, const ops::Resize& op) {
  const Wire x = node[0];
  if (const Wire transposed = resize_channels_first(node, op)) return transposed;

  if (x.rank() != 4 || x.dtype() != DType::float32 || !resizes_only_spatial_axes(node, op))
    return {};
  if (!has_native_resize(node, op)) return {};
  const Wire list = size_list(x, resized_sizes(node, op, 2));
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
  return write_op(node, method + "_interp_v2",
                  {{"X", x}, {"OutSize", known ? Wire() : int32(list)}}, attributes);
}

// True if a matrix product's inner size may be 0 while its result still has elements.
bool may_have_empty_inner_axis(const NodeWriter& node) {
  const Dim& terms = node[0].shape()[-1];
  const auto vanishes_too = [&](const Dim& size) {
    return !size.is_number() && (terms - size).is_never_negative();
  };
  return may_be_zero(terms) && may_be_zero(node[1].shape()[-2]) &&
         std::ranges::none_of(node.result().shape().dims(), vanishes_too);
}

Wire write_matmul(NodeWriter& node, const ops::MatMul& /*op*/) {
  Wire a = node[0];
  Wire b = node[1];
  // Paddle's predictor has no matrix product of integers.
  if (is_integer(a.dtype())) return sum(unsqueeze(a, {-1}) * unsqueeze(b, {-3}), {-2});
  // With an inner size of 0 Paddle's kernels leave the result unwritten, so a zero term is
  // appended.
  if (may_have_empty_inner_axis(node)) {
    a = with_extra_slice(a, a.rank() - 1, a.scalar(0));
    b = with_extra_slice(b, b.rank() - 2, b.scalar(0));
  }
  return write_op(node, "matmul_v2", {{"X", node.weight(a)}, {"Y", node.weight(b)}},
                  {{"trans_x", false}, {"trans_y", false}});
}

}  // namespace

void add_network_ops(TranslationTable& table) {
  table.add_each(write_windows, write_normalize, write_resize, write_matmul);
}

}  // namespace netlift::write::paddle
