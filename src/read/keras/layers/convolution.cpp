#include <algorithm>

#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "read/keras/layers/activation.h"
#include "read/keras/layers/layers.h"
#include "read/keras/layers/spatial.h"

namespace netlift::keras {
namespace {

// Adds the bias to a channels-last result, restores the layer's data format, and applies the
// activation. The activation comes last because softmax acts on the last axis of that format.
KerasTensors bias_and_activation(LayerCall& call, const DataFormat& format, Wire y) {
  const Dim filters = y.shape()[-1];
  // Only in this case can `keras_add` add the bias along the wrong axis.
  const bool is_ambiguous = format.is_channels_first() && filters == y.shape()[-2];
  if (!is_ambiguous || !call.settings.flag("use_bias", true)) {
    return apply_activation(call, format.from_channels_last(call.add_bias(y, {filters.number()})));
  }
  const Wire bias = call.weight("bias", {filters.number()}, WeightRole::offset);
  return apply_activation(call, keras_add(call.dialect(), format.from_channels_last(y),
                                          with_trailing_axes(bias, format.rank())));
}

void require_one_group(LayerCall& call) {
  if (call.settings.count("groups", 1) != 1) not_supported("it cannot have groups");
}

KerasTensors convolution(LayerCall& call) {
  const DataFormat format(call, spatial_rank(call));
  const Sizes size = kernel_size(call, format.rank());
  const std::int64_t groups = call.settings.count("groups", 1);
  // Keras 2 takes any number of batch axes.
  const Wire input = call.input();
  const int leading = std::max(input.rank() - format.rank() - 1, 1);
  const Wire x = merge_axes(format.to_channels_last(input, leading), 0, leading);
  const std::int64_t channels = x.shape()[-1].number();
  require(channels % groups == 0, "its ", channels, " channels do not divide into ", groups,
          " groups");
  const Wire kernel = convolution_kernel(call, "kernel", format, size, channels / groups,
                                         call.settings.count("filters"));
  Wire y = emit(ops::Conv{convolution_window(call, size), groups}, {x, kernel});
  if (leading > 1) y = reshape(y, {sizes_of(input, 0, leading), sizes_of(y, 1, y.rank())});
  return bias_and_activation(call, format, y);
}

Wire depthwise_stage(LayerCall& call, const DataFormat& format, const std::string& name) {
  require_one_group(call);
  const Wire x = format.to_channels_last(call.input());
  const Sizes size = kernel_size(call, format.rank());
  const std::int64_t channels = x.shape()[-1].number();
  const std::int64_t multiplier = call.settings.count("depth_multiplier", 1);
  // Keras 2 flips a depthwise kernel before it gives it to Theano, so this one is stored unflipped.
  const Wire kernel =
      call.major_version() == 1
          ? convolution_kernel(call, name, format, size, channels, multiplier)
          : call.weight(name, join(size, {channels, multiplier}).sizes(), WeightRole::kernel);
  return emit(ops::Conv{convolution_window(call, size), channels},
              {x, reshape(kernel, {kernel.integers(size), 1, -1})});
}

KerasTensors depthwise(LayerCall& call) {
  const DataFormat format(call, spatial_rank(call));
  const char* name = call.major_version() == 3 ? "kernel" : "depthwise_kernel";
  return bias_and_activation(call, format, depthwise_stage(call, format, name));
}

KerasTensors separable(LayerCall& call) {
  const DataFormat format(call, spatial_rank(call));
  const Wire x = depthwise_stage(call, format, "depthwise_kernel");
  const Wire kernel = convolution_kernel(call, "pointwise_kernel", format, Sizes(format.rank(), 1),
                                         x.shape()[-1].number(), call.settings.count("filters"));
  return bias_and_activation(call, format, emit(ops::Conv{}, {x, kernel}));
}

// Appends the explicit padding of one axis to `op`. `extra` is Keras's output_padding.
void pad_transposed(ops::ConvTranspose& op, int axis, std::int64_t size, bool is_same,
                    std::optional<std::int64_t> extra, bool is_theano) {
  const std::int64_t span = (size - 1) * op.window.dilation(axis) + 1;
  const std::int64_t stride = op.window.stride(axis);
  if (is_theano && is_same && span % 2 == 0) {
    not_supported("same padding with an even kernel is not supported for Theano");
  }
  const std::int64_t last = transposed_size_offset(span, stride, is_same, extra);
  const std::int64_t before = !is_same    ? 0
                              : is_theano ? span / 2
                                          : std::max<std::int64_t>(span - last, 0) / 2;
  const std::int64_t after = span - last - before;
  op.window.before.push_back(before);
  op.window.after.push_back(std::max<std::int64_t>(after, 0));
  op.output_padding.push_back(std::max<std::int64_t>(-after, 0));
}

ops::ConvTranspose transposed_operator(LayerCall& call, const DataFormat& format, const Sizes& size,
                                       Wire x) {
  const int rank = format.rank();
  ops::ConvTranspose op{{.strides = call.settings.counts("strides", rank, 1),
                         .dilations = call.settings.counts("dilation_rate", rank, 1)}};
  const bool is_same = read_padding(call) == ops::Padding::same;
  const Json extra = call.settings["output_padding"];
  const Json output_shape = call.settings["output_shape"];
  for (int axis = 0; axis < rank; ++axis) {
    std::optional<std::int64_t> own;
    if (extra) own = (extra.is_list() ? extra.at(axis) : extra).integer();
    // Keras 1 gives the output's size in place of an output_padding.
    if (output_shape) {
      own = (shape_from(output_shape)[format.first_axis() + axis] -
             (x.shape()[1 + axis] - 1) * op.window.stride(axis) -
             (is_same ? size[axis] % 2 : size[axis]))
                .number();
    }
    pad_transposed(op, axis, size[axis], is_same, own, is_same && call.dialect().is_theano());
  }
  return op;
}

KerasTensors transposed(LayerCall& call) {
  require_one_group(call);
  const DataFormat format(call, spatial_rank(call));
  const Wire x = format.to_channels_last(call.input());
  const Sizes size = kernel_size(call, format.rank());
  const std::int64_t channels = x.shape()[-1].number();
  const std::int64_t filters = call.settings.count("filters");
  const Wire kernel =
      call.major_version() == 1
          ? convolution_kernel(call, "kernel", format, size, channels, filters)
          : move_axis(convolution_kernel(call, "kernel", format, size, filters, channels), -1, -2);
  return bias_and_activation(call, format,
                             emit(transposed_operator(call, format, size, x), {x, kernel}));
}

}  // namespace

LayerEntries convolution_layers() {
  return {
      {"Conv#D Convolution#D AtrousConvolution#D", convolution},
      {"DepthwiseConv#D", depthwise},
      {"SeparableConv#D SeparableConvolution#D", separable},
      {"Conv#DTranspose Deconvolution#D", transposed},
  };
}

}  // namespace netlift::keras
