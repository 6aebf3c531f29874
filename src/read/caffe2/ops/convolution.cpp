#include <algorithm>

#include "compose/channels.h"
#include "compose/deferred.h"
#include "compose/reductions.h"
#include "compose/resize.h"
#include "compose/shuffle.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/pool.h"
#include "read/caffe2/ops/table.h"

namespace netlift::caffe2 {
namespace {

enum LegacyPad : std::uint8_t { explicit_pads, valid, same, caffe_pooling };

// A setting with one value for each spatial axis has three forms: a list such as "strides", one
// "stride" for both of two axes, or "stride_h" and "stride_w".
Integers per_axis(OpReader& op, const std::string& name) {
  Integers values = op.integers(name + "s");
  if (op.has(name + "_h") && op.has(name + "_w")) {
    values = {op.integer(name + "_h"), op.integer(name + "_w")};
  }
  if (op.has(name)) values.assign(2, op.integer(name));
  return values;
}

// The padding before each of `count` axes, and then the padding after each.
Integers pads_of(OpReader& op, std::size_t count) {
  Integers pads = op.integers("pads");
  if (op.has("pad")) {
    pads.assign(4, op.integer("pad"));
  } else if (op.has("pad_t")) {
    pads = {op.integer("pad_t"), op.integer("pad_l"), op.integer("pad_b"), op.integer("pad_r")};
  }
  if (pads.empty()) pads.resize(2 * count);
  require(pads.size() == 2 * count, "expected ", 2 * count, " pads but found ", pads);
  return pads;
}

ops::Window window_of(OpReader& op, const Integers& kernel) {
  const Integers pads = pads_of(op, kernel.size());
  const auto middle = pads.begin() + std::ssize(kernel);
  ops::Window window{.strides = per_axis(op, "stride"),
                     .dilations = per_axis(op, "dilation"),
                     .before = {pads.begin(), middle},
                     .after = {middle, pads.end()}};
  window.check(kernel);
  const std::int64_t legacy = op.integer("legacy_pad", explicit_pads);
  require(legacy >= explicit_pads && legacy <= caffe_pooling, "legacy_pad ", legacy,
          " is not supported");
  if (legacy == valid || legacy == same) window.before = window.after = {};
  if (legacy == same) window.padding = ops::Padding::same;
  for (int axis = 0; legacy == caffe_pooling && axis < std::ssize(kernel); ++axis) {
    // Caffe rounds the output's size up, but with padding drops a window that starts past the data.
    const std::int64_t room = window.before[axis] + window.stride(axis) - 1;
    window.after[axis] = window.before[axis] > 0 ? std::min(room, kernel[axis] - 1) : room;
  }
  return window;
}

// The operands of a convolution or a transposed convolution.
struct ConvOperands {
  ChannelLayout layout;
  Wire x;        // Channels-last.
  Wire weights;  // In the order of NCHW: [filters or channels, the other per group, size...].
  Integers kernel;
  std::int64_t groups;
};

ConvOperands conv_operands(OpReader& op, bool is_transposed) {
  Integers kernel = per_axis(op, "kernel");
  const std::int64_t groups = op.integer("group", 1);
  require(groups >= 1, "there cannot be ", groups, " groups");
  const int rank =
      op.is_missing_weight(1) ? static_cast<int>(kernel.size()) + 2 : op.input(1).rank();
  require(rank >= 3, "the kernel's size is missing");
  const ChannelLayout layout{op.is_channels_last(), rank};
  const Wire x = layout.to_last(op.input());
  if (op.is_missing_weight(1)) {
    const Dim channels = x.shape().is_ranked() ? x.shape()[-1] : Dim::unknown();
    const Dim filters = groups > 1 ? channels : op.assumed_width();
    const Shape shape = join(is_transposed ? Shape{channels, floor_div(filters, groups)}
                                           : Shape{filters, floor_div(channels, groups)},
                             kernel);
    return {layout, x, op.weight(1, shape, shape.part(1, rank).size()), kernel, groups};
  }
  const Wire weights = layout.is_channels_last ? move_axis(op.input(1), -1, 1) : op.input(1);
  const Integers actual = weights.shape().part(2, rank).sizes();
  require(kernel.empty() || kernel == actual, "the kernel is ", kernel, " but the weights' is ",
          actual);
  return {layout, x, weights, actual, groups};
}

Wire with_bias(OpReader& op, Wire y, const ChannelLayout& layout) {
  op.ignore("no_bias");
  if (op.input_count() > 2) y = y + op.weight(2, {y.shape()[-1]});
  return layout.from_last(y);
}

Wire convolution(OpReader& op) {
  const auto [layout, x, weights, kernel, groups] = conv_operands(op, false);
  const Wire y = emit(ops::Conv{window_of(op, kernel), groups}, {x, conv_kernel(weights)});
  return with_bias(op, y, layout);
}

Wire transposed_convolution(OpReader& op) {
  const auto [layout, x, weights, kernel, groups] = conv_operands(op, true);
  require(op.integer("legacy_pad", explicit_pads) <= valid, "legacy_pad is not supported here");
  const ops::ConvTranspose conv{window_of(op, kernel), groups, per_axis(op, "adj")};
  // Caffe2 silently ignores a dilation here, which the model's author is unlikely to have meant.
  require(std::ranges::all_of(conv.window.dilations, [](std::int64_t step) { return step == 1; }),
          "a dilation is not supported here");
  return with_bias(op, emit(conv, {x, transposed_conv_kernel(weights, groups)}), layout);
}

template <ops::Pool::Kind kind>
Wire pool(OpReader& op) {
  const Integers kernel = per_axis(op, "kernel");
  const bool counts_padding = op.flag("count_include_pad");
  const Wire x = op.input();
  if (op.flag("global_pooling")) {
    // Caffe2 insists that these are at their defaults.
    op.ignore_if_off("pad pads pad_t pad_l pad_b pad_r", 0);
    op.ignore_if_off("stride strides stride_h stride_w dilation dilations", 1);
    op.ignore("legacy_pad");
    const bool is_channels_last = op.is_channels_last();
    const auto reduction = kind == ops::Pool::Kind::max ? Reduction::max : Reduction::mean;
    return once_ranked(x, [=](Wire images) {
      return reduce(reduction, images,
                    ChannelLayout{is_channels_last, images.rank()}.spatial_axes(), true);
    });
  }
  require(!kernel.empty(), "the kernel's size is missing");
  const ChannelLayout layout{op.is_channels_last(), static_cast<int>(kernel.size()) + 2};
  return layout.from_last(
      emit(ops::Pool{kind, kernel, window_of(op, kernel), counts_padding}, {layout.to_last(x)}));
}

Wire pad_image(OpReader& op) {
  op.ignore("kernel");
  using enum ops::Pad::Mode;
  const auto mode = op.choice<ops::Pad::Mode>(
      "mode", {{"constant", constant}, {"reflect", reflect}, {"edge", edge}});
  const Integers pads = pads_of(op, 2);
  const ChannelLayout layout{op.is_channels_last(), 4};
  const Wire x = layout.to_last(op.input());
  return layout.from_last(pad(x, {0, pads[0], pads[1], 0}, {0, pads[2], pads[3], 0}, mode,
                              x.scalar(op.number("value", 0))));
}

Wire resize_nearest(OpReader& op) {
  const ops::Resize resize{.axes = ChannelLayout{op.is_channels_last(), 4}.spatial_axes(),
                           .method = ops::Resize::Method::nearest,
                           .grid = ops::Resize::Grid::asymmetric,
                           .rounding = ops::Resize::Rounding::down,
                           .divides = true};
  return resize_by(op.input(), resize, {op.number("height_scale", 1), op.number("width_scale", 1)});
}

Wire channel_shuffle(OpReader& op) {
  op.ignore("kernel");
  const ChannelLayout layout{op.is_channels_last(), 4};
  return layout.from_last(shuffle_channels(layout.to_last(op.input()), op.integer("group", 1)));
}

}  // namespace

OpFamily convolution_ops() {
  return {
      {"Conv Conv1D Conv2D Conv3D", convolution, true},
      {"ConvRelu", [](OpReader& op) { return activate(Activation::relu(), convolution(op)); },
       true},
      {"ConvTranspose", transposed_convolution, true},
      {"MaxPool MaxPool1D MaxPool2D MaxPool3D", pool<ops::Pool::Kind::max>},
      {"AveragePool AveragePool1D AveragePool2D AveragePool3D", pool<ops::Pool::Kind::average>},
      {"PadImage", pad_image},
      {"ResizeNearest", resize_nearest},
      {"ChannelShuffle", channel_shuffle},
  };
}

}  // namespace netlift::caffe2
