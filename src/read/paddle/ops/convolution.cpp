#include <algorithm>

#include "base/option.h"
#include "compose/channels.h"
#include "compose/deferred.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

Integers kernel_size(Wire weights) {
  require(weights.rank() >= 3, "a filter needs three axes or more, not ", weights.shape());
  return weights.shape().part(2, weights.rank()).sizes();
}

Wire convolution(OpReader& op) {
  const Wire weights = op.input("Filter");
  const ChannelLayout layout = op.layout(weights.rank());
  const ops::Conv conv{window_of(op, kernel_size(weights)), op.integer("groups", 1)};
  return layout.from_last(emit(conv, {layout.to_last(op.input("Input")), conv_kernel(weights)}));
}

Wire transposed_convolution(OpReader& op) {
  const Wire weights = op.input("Filter");
  const Integers kernel = kernel_size(weights);
  const ChannelLayout layout = op.layout(weights.rank());
  const Wire x = layout.to_last(op.input("Input"));
  const std::int64_t groups = std::max<std::int64_t>(op.integer("groups", 1), 1);
  const Integers extra = op.integers("output_padding");
  const Wire sizes = op.sizes("output_size");
  const Wire filters = transposed_conv_kernel(weights, groups);
  // Paddle works out SAME padding from the input's size, though it then cuts it off the output.
  return layout.from_last(with_explicit_padding(
      window_of(op, kernel), kernel,
      {x, filters, sizes && sizes.shape().size() != 0 ? sizes : Wire()}, filters.shape()[-1],
      [=](const ops::Window& window, const std::vector<Wire>& in) {
        return emit(ops::ConvTranspose{window, groups, extra}, in);
      }));
}

}  // namespace

ops::Window window_of(OpReader& op, std::span<const std::int64_t> kernel) {
  ops::Window window{op.integers("strides"), op.integers("dilations")};
  const Integers paddings = op.integers("paddings");
  const std::string algorithm = op.string("padding_algorithm", "EXPLICIT");
  if (algorithm == "SAME") {
    window.padding = ops::Padding::same;
    window.dilations.clear();  // Paddle drops the dilation here.
  } else if (algorithm != "VALID" && paddings.size() == 2 * kernel.size()) {
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
      window.before.push_back(paddings[2 * axis]);
      window.after.push_back(paddings[2 * axis + 1]);
    }
  } else if (algorithm != "VALID") {
    window.before = window.after = paddings;
  }
  window.check(kernel);
  return window;
}

Wire with_explicit_padding(
    const ops::Window& window, const Integers& kernel, const std::vector<Wire>& operands,
    const Dim& channels,
    const std::function<Wire(const ops::Window&, const std::vector<Wire>&)>& build) {
  if (window.padding == ops::Padding::given) return build(window, operands);
  const auto is_known = [window](Wire x) {
    return std::ranges::all_of(axis_range(1, x.rank() - 1), [&](std::int64_t axis) {
      return x.shape()[axis].is_number() || window.stride(static_cast<int>(axis) - 1) == 1;
    });
  };
  const auto resolve = [=](const std::vector<Wire>& in) {
    require(is_known(in[0]), "its SAME padding depends on the input's size; fix that with ",
            option("shapes"));
    ops::Window given{window.strides};
    for (int axis = 0; axis < std::ssize(kernel); ++axis) {
      const Dim& size = in[0].shape()[axis + 1];
      const WindowGeometry geometry =
          window.geometry(axis, size.is_number() ? size.number() : 1, kernel[axis]);
      given.before.push_back(geometry.before);
      given.after.push_back(geometry.after);
    }
    return build(given, in);
  };
  const Wire x = operands[0];
  return once_known(is_known(x), operands, {x.dtype(), Shape::unknown(x.rank()).with(-1, channels)},
                    resolve);
}

OpFamily convolution_ops() {
  return {
      {"conv2d depthwise_conv2d conv3d", convolution, "Input Filter", "Output"},
      {"conv2d_transpose depthwise_conv2d_transpose conv3d_transpose", transposed_convolution,
       "Input Filter output_size", "Output"},
  };
}

}  // namespace netlift::paddle
