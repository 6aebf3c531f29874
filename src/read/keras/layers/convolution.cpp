#include <algorithm>

#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "read/keras/layers/activation.h"
#include "read/keras/layers/arithmetic.h"
#include "read/keras/layers/layers.h"
#include "read/keras/layers/spatial.h"

namespace netlift::keras {
namespace {

// An activation such as softmax acts on the last axis of the layer's own layout.
Flows finished(Call& call, const Layout& layout, Wire y) {
  const Dim filters = y.shape()[-1];
  // Only there can `keras_add` take another axis for the channels.
  const bool is_ambiguous = layout.is_channels_first() && filters == y.shape()[-2];
  if (!is_ambiguous || !call.settings.flag("use_bias", true)) {
    return activated(call, layout.from_channels_last(call.biased(y, {filters.number()})));
  }
  const Wire bias = call.weight("bias", {filters.number()}, Role::offset);
  return activated(call, keras_add(call.dialect(), layout.from_channels_last(y),
                                   with_trailing_axes(bias, layout.rank() + 1)));
}

void require_one_group(Call& call) {
  if (call.settings.count("groups", 1) != 1) not_supported("it cannot have groups");
}

Flows convolution(Call& call) {
  const Layout layout(call, spatial_rank(call));
  const Sizes size = kernel_size(call, layout.rank());
  const std::int64_t groups = call.settings.count("groups", 1);
  // Keras 2 takes any number of batch axes.
  const Wire input = call.input();
  const int leading = std::max(input.rank() - layout.rank() - 1, 1);
  const Wire x = merge_axes(layout.to_channels_last(input, leading), 0, leading);
  const std::int64_t channels = x.shape()[-1].number();
  require(channels % groups == 0, "its ", channels, " channels do not divide into ", groups,
          " groups");
  const Wire kernel = convolution_kernel(call, "kernel", layout, size, channels / groups,
                                         call.settings.count("filters"));
  Wire y = emit(ops::Conv{convolution_window(call, size), groups}, {x, kernel});
  if (leading > 1) y = reshape(y, {sizes_of(input, 0, leading), sizes_of(y, 1, y.rank())});
  return finished(call, layout, y);
}

Wire depthwise_stage(Call& call, const Layout& layout, const std::string& name) {
  require_one_group(call);
  const Wire x = layout.to_channels_last(call.input());
  const Sizes size = kernel_size(call, layout.rank());
  const std::int64_t channels = x.shape()[-1].number();
  const std::int64_t multiplier = call.settings.count("depth_multiplier", 1);
  // Keras undoes Theano's flip for this kernel alone.
  const Wire kernel =
      call.generation() == 1
          ? convolution_kernel(call, name, layout, size, channels, multiplier)
          : call.weight(name, join(size, {channels, multiplier}).sizes(), Role::kernel);
  return emit(ops::Conv{convolution_window(call, size), channels},
              {x, reshape(kernel, {kernel.integers(size), 1, -1})});
}

Flows depthwise(Call& call) {
  const Layout layout(call, spatial_rank(call));
  const char* name = call.generation() == 3 ? "kernel" : "depthwise_kernel";
  return finished(call, layout, depthwise_stage(call, layout, name));
}

Flows separable(Call& call) {
  const Layout layout(call, spatial_rank(call));
  const Wire x = depthwise_stage(call, layout, "depthwise_kernel");
  const Wire kernel = convolution_kernel(call, "pointwise_kernel", layout, Sizes(layout.rank(), 1),
                                         x.shape()[-1].number(), call.settings.count("filters"));
  return finished(call, layout, emit(ops::Conv{}, {x, kernel}));
}

// Spells out the padding along one axis. `extra` is Keras's output_padding.
void pad_transposed(ops::ConvTranspose& op, int axis, std::int64_t size, bool is_same,
                    std::optional<std::int64_t> extra, bool is_theano) {
  const std::int64_t span = (size - 1) * op.window.dilation(axis) + 1;
  const std::int64_t stride = op.window.stride(axis);
  if (is_theano && is_same && span % 2 == 0) {
    not_supported("same padding with an even kernel is not supported for Theano");
  }
  // The output's size is (input - 1) * stride + last.
  std::int64_t last = is_same ? stride : std::max(span, stride);
  if (extra) {
    require(*extra >= INT32_MIN && *extra <= INT32_MAX, "its output cannot be padded by ", *extra);
    last = (is_same ? span % 2 : span) + *extra;
  }
  const std::int64_t before = !is_same    ? 0
                              : is_theano ? span / 2
                                          : std::max<std::int64_t>(span - last, 0) / 2;
  const std::int64_t after = span - last - before;
  op.window.before.push_back(before);
  op.window.after.push_back(std::max<std::int64_t>(after, 0));
  op.output_padding.push_back(std::max<std::int64_t>(-after, 0));
}

ops::ConvTranspose transposed_operator(Call& call, const Layout& layout, const Sizes& size,
                                       Wire x) {
  const int rank = layout.rank();
  ops::ConvTranspose op{{.strides = call.settings.counts("strides", rank, 1),
                         .dilations = call.settings.counts("dilation_rate", rank, 1)}};
  const bool is_same = choose<bool>("padding", call.settings.string("padding", "valid"),
                                    {{"same", true}, {"valid", false}});
  const Json extra = call.settings["output_padding"];
  const Json output_shape = call.settings["output_shape"];
  for (int axis = 0; axis < rank; ++axis) {
    std::optional<std::int64_t> own;
    if (extra) own = (extra.is_list() ? extra.at(axis) : extra).integer();
    // Keras 1 is told the output's size.
    if (output_shape) {
      own = (shape_from(output_shape)[layout.first_axis() + axis] -
             (x.shape()[1 + axis] - 1) * op.window.stride(axis) -
             (is_same ? size[axis] % 2 : size[axis]))
                .number();
    }
    pad_transposed(op, axis, size[axis], is_same, own, is_same && call.dialect().is_theano());
  }
  return op;
}

Flows transposed(Call& call) {
  require_one_group(call);
  const Layout layout(call, spatial_rank(call));
  const Wire x = layout.to_channels_last(call.input());
  const Sizes size = kernel_size(call, layout.rank());
  const std::int64_t channels = x.shape()[-1].number();
  const std::int64_t filters = call.settings.count("filters");
  const Wire kernel =
      call.generation() == 1
          ? convolution_kernel(call, "kernel", layout, size, channels, filters)
          : move_axis(convolution_kernel(call, "kernel", layout, size, filters, channels), -1, -2);
  return finished(call, layout, emit(transposed_operator(call, layout, size, x), {x, kernel}));
}

}  // namespace

LayerTable convolution_layers() {
  return {
      {"Conv#D", convolution},
      {"Convolution#D", convolution},
      {"AtrousConvolution#D", convolution},
      {"DepthwiseConv#D", depthwise},
      {"SeparableConv#D", separable},
      {"SeparableConvolution#D", separable},
      {"Conv#DTranspose", transposed},
      {"Deconvolution#D", transposed},
  };
}

}  // namespace netlift::keras
