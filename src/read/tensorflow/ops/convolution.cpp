// Convolutions.

#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/resize.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/layout.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

// Kernels are fixed in nearly every graph, and their sizes decide what is emitted.
Axes kernel_sizes(Wire kernel, int rank) {
  require(with_rank(kernel, rank).shape().is_fixed(),
          "the shape of its filter is not known; fix the inputs' shapes with --shape");
  return kernel.shape().sizes();
}

// A filter with fewer channels than the input means groups.
Wire convolution(Call& call, int rank) {
  const Layout layout(call, rank);
  const Wire x = layout.enter(call[0]);
  const Wire kernel = with_rank(call[1], rank);
  const Dim& channels = x.shape()[-1];
  const Dim& taken = kernel.shape()[-2];
  const bool has_groups = channels.is_number() && taken.is_number() && taken != 0 &&
                          channels.number() > taken.number() &&
                          channels.number() % taken.number() == 0;
  const ops::Conv conv{layout.window(call, call.integers("strides")),
                       has_groups ? channels.number() / taken.number() : 1};
  return layout.leave(emit(conv, {x, kernel}));
}

Wire convolution_of_any_rank(Call& call) {
  require(call.integer("batch_dims", 1) == 1, "only one batch axis is supported");
  call.ignore({"groups"});
  require(rank_of(call[1]) >= 3, "its filter has the shape ", call[1].shape());
  return convolution(call, call[1].rank());
}

// Its filter is [height, width, channels, multiplier].
Wire depthwise(Call& call) {
  const Layout layout(call, 4);
  const Axes size = kernel_sizes(call[1], 4);
  const Wire kernel = reshape(call[1], {size[0], size[1], 1, size[2] * size[3]});
  const ops::Conv conv{layout.window(call, call.integers("strides")), size[2]};
  return layout.leave(emit(conv, {layout.enter(call[0]), kernel}));
}

// The operands are (the result's sizes, the filter of the forward convolution, x).
Wire transposed(Call& call, int rank, Wire kernel, std::int64_t groups) {
  const Layout layout(call, rank);
  const ops::ConvTranspose conv{layout.window(call, call.integers("strides")), groups};
  const Wire x = layout.enter(call[2]);
  const Wire sizes = call[0];
  if (sizes.shape() == Shape{rank - 2}) return layout.leave(emit(conv, {x, kernel, sizes}));
  const int first = layout.first_spatial_axis();
  const Wire y = emit(conv, {x, kernel, slice(sizes, 0, first, first + rank - 2)});
  const Wire channels = int64(pick(sizes, 0, first == 1 ? -1 : 1));
  return layout.leave(provided(y, compare(Relation::equal, channels, length_of(y, -1)),
                               "a transposed convolution in groups is not supported"));
}

template <int rank>
Wire transposed_convolution(Call& call) {
  return transposed(call, rank, move_axis(with_rank(call[1], rank), -1, -2), 1);
}

Wire transposed_depthwise(Call& call) {
  return transposed(call, 4, move_axis(call[1], -1, -2), kernel_sizes(call[1], 4)[2]);
}

// What `optimize_for_inference` makes of a resize, a mirror padding and a convolution.
Wire padded_convolution(Call& call) {
  const int first = call.node.op == "FusedResizeAndPadConv2D" ? 2 : 1;
  Wire x = with_rank(call[0], 4);
  x = provided(x, compare(Relation::equal, length_of(x, 0), 1),
               "it takes one image at a time, since TensorFlow's kernel mixes up several");
  if (first == 2) {
    const auto grid = call.flag("resize_align_corners") ? ops::Resize::Grid::align_corners
                                                        : ops::Resize::Grid::asymmetric;
    x = emit(ops::Resize{.axes = {1, 2}, .grid = grid}, {x, call[1]});
  }
  const ops::Conv conv{Layout(call, 4).window(call, call.integers("strides"))};
  return emit(conv, {mirror_padded(call, x, call[first]), call[first + 1]});
}

}  // namespace

Table convolution_ops() {
  return {
      {"Conv", convolution_of_any_rank},
      {"Conv2D", +[](Call& c) { return convolution(c, 4); }},
      {"Conv2DBackpropInput", transposed_convolution<4>},
      {"Conv3D", +[](Call& c) { return convolution(c, 5); }},
      {"Conv3DBackpropInputV2", transposed_convolution<5>},
      {"DepthwiseConv2dNative", depthwise},
      {"DepthwiseConv2dNativeBackpropInput", transposed_depthwise},
      {"FusedPadConv2D", padded_convolution},
      {"FusedResizeAndPadConv2D", padded_convolution},
  };
}

}  // namespace netlift::tensorflow
