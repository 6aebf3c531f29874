#include <algorithm>

#include "compose/channels.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

Wire with_bias(Wire channels_last_result, Wire bias) {
  return channels_first(bias ? channels_last_result + bias : channels_last_result,
                        channels_last_result.rank());
}

// Converts `output_shape` (in `wanted`) or `auto_pad` into the explicit amounts that are cropped
// from the result, and the output padding that is added to it.
void resolve_padding(ops::ConvTranspose& op, const Shape& input, const Axes& size,
                     const Axes& wanted) {
  ops::Window& window = op.window;
  const bool cuts_more_at_end =
      std::exchange(window.padding, ops::Padding::given) == ops::Padding::same;
  window.before.clear();
  window.after.clear();
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    const Dim extent = Dim(size[axis] - 1) * window.dilation(axis) + 1 + op.output_padding[axis];
    const std::int64_t excess = known_size(
        wanted.empty() ? extent - window.stride(axis)
                       : (input[axis + 2] - 1) * window.stride(axis) + extent - wanted[axis]);
    const std::int64_t cut = std::max<std::int64_t>(excess, 0);
    window.before.push_back(cuts_more_at_end ? cut / 2 : cut - cut / 2);
    window.after.push_back(cut - window.before.back());
    op.output_padding[axis] += cut - excess;
  }
}

Wire read_conv_transpose(NodeContext& node) {
  const Wire x = node[0];
  const Wire kernel = node[1];
  node.declare_outputs({{x.dtype(), Shape::unknown(kernel.rank())}});
  const Axes size = kernel_size(node, kernel);
  ops::ConvTranspose op{read_window(node, size.size()), node.integer("group", 1),
                        node.integers("output_padding")};
  op.window.check(size);
  const std::int64_t channels = known_size(kernel.shape()[0]);
  require(op.groups > 0 && channels % op.groups == 0, channels, " channels cannot form ", op.groups,
          " groups");
  if (op.output_padding.empty()) op.output_padding.resize(size.size());
  Axes wanted = node.integers("output_shape");
  if (wanted.size() == size.size() + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  require(
      op.output_padding.size() == size.size() && (wanted.empty() || wanted.size() == size.size()),
      "the output_padding and the output_shape need ", size.size(), " entries each");
  if (!wanted.empty() || op.window.padding != ops::Padding::given)
    resolve_padding(op, x.shape(), size, wanted);
  return with_bias(
      emit(op, {channels_last(x, kernel.rank()), transposed_conv_kernel(kernel, op.groups)}),
      node.optional(2));
}

// A depthwise 1-D convolution that looks only backwards. Its state is the end of the earlier input.
Operands read_causal_conv(NodeContext& node) {
  const Wire x = node[0];
  const Wire kernel = node[1];
  const ops::Window window{.dilations = {node.opset() < 29 ? 1 : node.integer("dilation", 1)}};
  const Axes size{known_size(kernel.shape()[2])};
  window.check(size);
  const std::int64_t history = (size[0] - 1) * window.dilation(0);
  const Wire past = node.optional(3);
  const Wire whole = past ? concat({past, x}, 2) : pad(x, {0, 0, history}, {0, 0, 0});
  // An input of no steps is shorter than any window, so it gives an empty result without a
  // convolution.
  const Wire sums = x.shape()[2] == 0 ? channels_last(x, 3)
                                      : emit(ops::Conv{window, known_size(kernel.shape()[0])},
                                             {channels_last(whole, 3), conv_kernel(kernel)});
  using enum Activation::Kind;
  const auto kind = node.choice<Activation::Kind>(
      "activation", {{"none", identity}, {"silu", swish}, {"swish", swish}});
  return {activate({kind}, with_bias(sums, node.optional(2))), slice(whole, 2, size_of(x, 2))};
}

}  // namespace

Axes kernel_size(NodeContext& node, Wire kernel) {
  require(kernel.rank() >= 3, "a kernel has three axes or more, not ", kernel.shape());
  Axes size = known_sizes(kernel.shape().part(2, kernel.rank()));
  const Axes declared = node.integers("kernel_shape");
  require(declared.empty() || declared == size, "the kernel_shape is ", declared,
          " but the kernel has the shape ", kernel.shape());
  return size;
}

Wire convolve(NodeContext& node, Wire x, Wire kernel, Wire bias) {
  const ops::Conv op{read_window(node, kernel_size(node, kernel).size()), node.integer("group", 1)};
  return with_bias(emit(op, {channels_last(x, kernel.rank()), conv_kernel(kernel)}), bias);
}

Family convolution_ops() {
  return {
      {"CausalConvWithState", read_causal_conv, in_float32},
      {"Conv",
       +[](NodeContext& node) { return convolve(node, node[0], node[1], node.optional(2)); },
       in_float32},
      {"ConvTranspose", read_conv_transpose, in_float32},
  };
}

}  // namespace netlift::onnx
