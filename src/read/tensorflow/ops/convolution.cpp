// Convolutions.

#include "base/option.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/resize.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/layout.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

// The kernel's sizes decide which nodes are added, so they must be known. In nearly every graph
// they are.
Axes kernel_sizes(Wire kernel, int rank) {
  require(with_rank(kernel, rank).shape().is_fixed(),
          "the shape of its filter is not known; fix the inputs' shapes with ", option("shapes"));
  return kernel.shape().sizes();
}

// A filter with fewer input channels than x has means a grouped convolution.
Wire read_conv(NodeContext& node, int rank) {
  const DataFormat layout(node, rank);
  const Wire x = layout.to_last(node[0]);
  const Wire kernel = with_rank(node[1], rank);
  const Dim& channels = x.shape()[-1];
  const Dim& channels_per_group = kernel.shape()[-2];
  const bool has_groups = channels.is_number() && channels_per_group.is_number() &&
                          channels_per_group != 0 &&
                          channels.number() > channels_per_group.number() &&
                          channels.number() % channels_per_group.number() == 0;
  const ops::Conv conv{layout.window(node, node.integers("strides")),
                       has_groups ? channels.number() / channels_per_group.number() : 1};
  return layout.from_last(emit(conv, {x, kernel}));
}

Wire read_conv_of_any_rank(NodeContext& node) {
  require(node.integer("batch_dims", 1) == 1, "only one batch axis is supported");
  node.ignore("groups");
  require(rank_of(node[1]) >= 3, "its filter has the shape ", node[1].shape());
  return read_conv(node, node[1].rank());
}

// Its filter is [height, width, channels, multiplier].
Wire read_depthwise_conv(NodeContext& node) {
  const DataFormat layout(node, 4);
  const Axes size = kernel_sizes(node[1], 4);
  const Wire kernel = reshape(node[1], {size[0], size[1], 1, size[2] * size[3]});
  const ops::Conv conv{layout.window(node, node.integers("strides")), size[2]};
  return layout.from_last(emit(conv, {layout.to_last(node[0]), kernel}));
}

// TensorFlow writes a transposed convolution as the gradient of a convolution. The operands are the
// result's sizes, the forward convolution's filter, and x.
Wire conv_transpose(NodeContext& node, int rank, Wire kernel, std::int64_t groups) {
  const DataFormat layout(node, rank);
  const ops::ConvTranspose conv{layout.window(node, node.integers("strides")), groups};
  const Wire x = layout.to_last(node[2]);
  const Wire sizes = node[0];
  if (sizes.shape() == Shape{rank - 2}) return layout.from_last(emit(conv, {x, kernel, sizes}));
  const int first = layout.first_spatial_axis();
  const Wire y = emit(conv, {x, kernel, slice(sizes, 0, first, first + rank - 2)});
  const Wire channels = int64(pick(sizes, 0, first == 1 ? -1 : 1));
  return layout.from_last(with_check(y, equal(channels, length_of(y, -1)),
                                     "a transposed convolution in groups is not supported"));
}

template <int rank>
Wire read_conv_backprop_input(NodeContext& node) {
  return conv_transpose(node, rank, move_axis(with_rank(node[1], rank), -1, -2), 1);
}

Wire read_depthwise_backprop_input(NodeContext& node) {
  return conv_transpose(node, 4, move_axis(node[1], -1, -2), kernel_sizes(node[1], 4)[2]);
}

// TensorFlow's `optimize_for_inference` tool fuses a resize, a mirror padding and a convolution
// into these ops.
Wire read_fused_pad_conv(NodeContext& node) {
  const int first = node.def.op == "FusedResizeAndPadConv2D" ? 2 : 1;
  Wire x = with_rank(node[0], 4);
  x = with_check(x, equal(length_of(x, 0), 1),
                 "it takes one image at a time, since TensorFlow's kernel mixes up several");
  if (first == 2) {
    const auto grid = node.flag("resize_align_corners") ? ops::Resize::Grid::align_corners
                                                        : ops::Resize::Grid::asymmetric;
    x = emit(ops::Resize{.axes = {1, 2}, .grid = grid}, {x, node[1]});
  }
  const ops::Conv conv{DataFormat(node, 4).window(node, node.integers("strides"))};
  return emit(conv, {mirror_padded(node, x, node[first]), node[first + 1]});
}

}  // namespace

Family convolution_ops() {
  return {
      {"Conv", read_conv_of_any_rank},
      {"Conv2D", +[](NodeContext& c) { return read_conv(c, 4); }},
      {"Conv2DBackpropInput", read_conv_backprop_input<4>},
      {"Conv3D", +[](NodeContext& c) { return read_conv(c, 5); }},
      {"Conv3DBackpropInputV2", read_conv_backprop_input<5>},
      {"DepthwiseConv2dNative", read_depthwise_conv},
      {"DepthwiseConv2dNativeBackpropInput", read_depthwise_backprop_input},
      {"FusedPadConv2D FusedResizeAndPadConv2D", read_fused_pad_conv},
  };
}

}  // namespace netlift::tensorflow
