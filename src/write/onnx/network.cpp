// Matrix products, convolutions, pooling, normalisation and resizing.
#include <algorithm>

#include "ops/conv.h"
#include "ops/linear_algebra.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "ops/roi_align.h"
#include "ops/roi_pool.h"
#include "write/common/layout.h"
#include "write/onnx/dialect.h"

namespace netlift::write::onnx {
namespace {

Attributes window_attributes(const ops::Window& window, const Axes& size) {
  Attributes attributes{{"kernel_shape", size}};
  if (!are_all_ones(window.strides)) attributes["strides"] = window.strides;
  if (!are_all_ones(window.dilations)) attributes["dilations"] = window.dilations;
  if (window.padding != ops::Padding::given) {
    attributes["auto_pad"] = window.padding == ops::Padding::same ? "SAME_UPPER" : "SAME_LOWER";
    return attributes;
  }
  Axes pads(2 * size.size());
  for (int axis = 0; axis < std::ssize(size); ++axis) {
    pads[axis] = window.pad_before(axis);
    pads[axis + size.size()] = window.pad_after(axis);
  }
  if (std::ranges::max(pads) > 0) attributes["pads"] = pads;
  return attributes;
}

// The window to write, or nothing if the node has to be decomposed. ONNX Runtime's `auto_pad` takes
// no dilation, and misplaces windows whose stride is larger than their size.
std::optional<ops::Window> window_for(const ops::Window& window, Wire x, const Axes& size) {
  if (std::optional<ops::Window> known = with_explicit_padding(window, x.shape(), size))
    return known;
  for (int axis = 0; window.padding != ops::Padding::given && axis < std::ssize(size); ++axis) {
    if (window.dilation(axis) != 1 || window.stride(axis) > size[axis]) return std::nullopt;
  }
  return window;
}

Wire write_conv(NodeWriter& node, const ops::Conv& op) {
  const Axes size = kernel_size(node[1]);
  const std::optional<ops::Window> window = window_for(op.window, node[0], size);
  if (!window) return {};
  Attributes attributes = window_attributes(*window, size);
  if (op.groups != 1) attributes["group"] = op.groups;
  return write_op(node, "Conv", {node[0], node.weight(filters_first(node[1]))}, attributes);
}

Wire write_conv_transpose(NodeWriter& node, const ops::ConvTranspose& given) {
  const std::optional<ops::ConvTranspose> op = with_explicit_padding(given, node);
  if (!op) return {};
  Attributes attributes = window_attributes(op->window, kernel_size(node[1]));
  if (op->groups != 1) attributes["group"] = op->groups;
  if (std::ranges::max(op->output_padding) > 0) attributes["output_padding"] = op->output_padding;
  const Wire kernel = node.weight(channels_first_kernel(node[1], op->groups));
  return write_op(node, "ConvTranspose", {node[0], kernel}, attributes);
}

// Rewrites a Pad of zeros before a pooling to pad with -0. ONNX Runtime would fuse a Pad of +0 into
// the pooling's own padding, which never wins a maximum.
Wire without_pad_fusion(NodeWriter& node, Wire x) {
  const auto [before, inputs] = node.producer(x);
  if (before.type != "Pad" || inputs.size() != 2 || !before.attributes.empty()) return x;
  return write_op(node, "Pad", {inputs[0], inputs[1], x.scalar(-0.0)}, {}, {x.fact()})[0];
}

Wire write_pool(NodeWriter& node, const ops::Pool& op) {
  const bool is_max = op.kind == ops::Pool::Kind::max;
  const std::optional<ops::Window> window = window_for(op.window, node[0], op.size);
  if (!window || node[0].dtype() > DType::float16 || op.size.size() > 3) return {};
  if (may_be_shorter_than_window(op.window, node[0], op.size) || pads_with_zeros(op)) return {};
  if (op.skips_nan && decomposes_for_nans(op, node[0])) return {};
  const bool counts_padding = !is_max && op.counts_padding;
  if (counts_padding && pads_more_than_given(op.window, *window)) return {};
  if (!is_max && !are_all_ones(window->dilations) && opset(node) < 19) return {};
  for (int axis = 0; axis < std::ssize(op.size); ++axis) {
    if (std::max(window->pad_before(axis), window->pad_after(axis)) >= op.size[axis]) return {};
  }
  Attributes attributes = window_attributes(*window, op.size);
  if (window->rounds_up) attributes["ceil_mode"] = 1;
  if (counts_padding) attributes["count_include_pad"] = 1;
  return write_op(node, is_max ? "MaxPool" : "AveragePool", {without_pad_fusion(node, node[0])},
                  attributes);
}

Wire write_windows(NodeWriter& node, const ChannelsFirst& windowed) {
  if (const auto* pool = windowed.op.as<ops::Pool>()) return write_pool(node, *pool);
  if (!has_kernel("Conv", node[0].dtype())) return convolution_as_matmul(node, windowed.op);
  if (const auto* conv = windowed.op.as<ops::Conv>()) return write_conv(node, *conv);
  return write_conv_transpose(node, *windowed.op.as<ops::ConvTranspose>());
}

Wire write_normalize(NodeWriter& node, const ops::Normalize& op) {
  const Wire x = node[0];
  const std::optional<int> first = first_of_last_axes(op.axes, x.shape());
  if (!first || !op.centers || x.dtype() == DType::float64) return {};
  const auto filled_over = [&](double value, int begin, int end) {
    return expand(x.scalar(value), {sizes_of(x, begin, end)});
  };
  if (*first == 2 && x.rank() > 3 && x.shape()[1].is_number()) {
    // ONNX Runtime scales the elements before it subtracts their mean, which loses precision for
    // values far from zero. So they are centred first.
    const Wire centered = x - mean(x, op.axes, true);
    return write_op(node, "InstanceNormalization",
                    {centered, filled_over(1, 1, 2), filled_over(0, 1, 2)},
                    {{"epsilon", op.epsilon}});
  }
  if (opset(node) < 17 || !x.shape().part(*first, x.rank()).is_fixed()) return {};
  return write_op(node, "LayerNormalization", {x, filled_over(1, *first, x.rank())},
                  {{"axis", *first - x.rank()}, {"epsilon", op.epsilon}});
}

Attributes resize_attributes(const ops::Resize& op) {
  constexpr std::array methods{"nearest", "linear", "cubic"};
  constexpr std::array grids{"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"};
  constexpr std::array roundings{"round_prefer_ceil", "round_prefer_floor", "floor", "ceil"};
  Attributes attributes{{"mode", methods.at(static_cast<int>(op.method))},
                        {"coordinate_transformation_mode", grids.at(static_cast<int>(op.grid))}};
  if (op.method == ops::Resize::Method::nearest)
    attributes["nearest_mode"] = roundings.at(static_cast<int>(op.rounding));
  if (op.method == ops::Resize::Method::cubic) attributes["cubic_coeff_a"] = op.cubic_slope;
  if (op.drops_outside) attributes["exclude_outside"] = 1;
  return attributes;
}

// True if an axis may get smaller. ONNX Runtime refuses a cubic Resize that shrinks an image, once
// it has fused the transposes around it.
bool may_shrink(const NodeWriter& node, const ops::Resize& op) {
  return op.factor < 1 && std::ranges::any_of(op.axes, [&](std::int64_t axis) {
           return !(node.result().shape()[axis] - node[0].shape()[axis]).is_never_negative();
         });
}

// A Resize that ONNX can express and that gives the same result as `op`, if there is one.
std::optional<ops::Resize> native_resize(const NodeWriter& node, const ops::Resize& op) {
  using enum ops::Resize::Method;
  const int rank = node[0].rank();

  if (op.method > cubic || node[0].dtype() > DType::float16 || rank > 5 ||
      op.factor != static_cast<float>(op.factor) ||
      (op.method == cubic && (rank != 4 || may_shrink(node, op))) ||
      !resizes_only_spatial_axes(node, op)) {
    return std::nullopt;
  }
  // With so small a factor a size may stay the same. ONNX Runtime then copies its input, although
  // the factor should still shift the samples.
  if (op.factor > 1 && op.factor < 1.5 &&
      !(node[0].shape().is_fixed() && node[0].shape() != node.result().shape()))
    return std::nullopt;
  const ops::Resize own{op.axes,        op.method,
                        op.grid,        op.rounding,
                        op.cubic_slope, op.drops_outside && op.method == cubic,
                        false,          0,
                        true,           op.factor};
  ops::Resize plainest = own;
  plainest.grid = ops::Resize::Grid::asymmetric;
  plainest.rounding = ops::Resize::Rounding::down;
  if (op.method == nearest && resizes_identically(node, op, plainest)) return plainest;
  return resizes_identically(node, op, own) ? std::optional(own) : std::nullopt;
}

// Writes a Resize by scales. One that follows a like Resize along other axes is merged with it.
Wire write_scaling(NodeWriter& node, std::vector<float> scales, Wire nothing,
                   Attributes attributes) {
  Wire x = node[0];
  const auto [before, inputs] = node.producer(x);
  if (before.type == "Resize" && inputs.size() == 3 && before.attributes == attributes &&
      node.uses(x) == 1) {
    const Tensor earlier = inputs[2].fact().constant.tensor();
    const auto is_apart = [](float a, float b) { return a == 1 || b == 1; };
    if (std::ranges::equal(scales, earlier.values<float>(), is_apart)) {
      std::ranges::transform(scales, earlier.values<float>(), scales.begin(), std::multiplies());
      x = inputs[0];
    }
  }
  return write_op(node, "Resize",
                  {x, nothing, x.constant(Tensor::copy_of<float>({x.rank()}, scales))},
                  std::move(attributes));
}

Wire write_resize(NodeWriter& node, const ops::Resize& given) {
  if (const Wire transposed = resize_channels_first(node, given)) return transposed;
  const std::optional<ops::Resize> op = native_resize(node, given);
  if (!op) return {};
  const Wire x = node[0];
  std::vector<float> scales(x.rank(), 1);
  for (const std::int64_t axis : resolved_axes(op->axes, x.rank())) {
    const auto whole = static_cast<float>(whole_factor(node, axis).value_or(0));
    scales[axis] = op->factor != 0 ? static_cast<float>(op->factor) : whole;
  }
  const std::vector<Size> sizes = resized_sizes(node, *op, 0);
  const Wire nothing = opset(node) < 13 ? x.constant(Tensor(DType::float32, {0})) : Wire();
  if (std::ranges::count(scales, 0) == 0)
    return write_scaling(node, std::move(scales), nothing, resize_attributes(*op));
  return write_op(node, "Resize", {x, nothing, nothing, size_list(x, sizes)},
                  resize_attributes(*op));
}

Wire write_roi_align(NodeWriter& node, const ops::RoiAlign& op) {
  Attributes attributes{{"output_height", op.height},
                        {"output_width", op.width},
                        {"sampling_ratio", op.samples},
                        {"spatial_scale", op.scale},
                        {"mode", op.takes_maximum ? "max" : "avg"}};
  if (op.half_pixel) require_opset(node, 16, "a half-pixel RoiAlign");
  if (opset(node) >= 16)
    attributes["coordinate_transformation_mode"] =
        op.half_pixel ? "half_pixel" : "output_half_pixel";
  const Wires inputs{channels_first(node[0], 4), node[1], int64(node[2])};
  return channels_last(
      write_op(node, "RoiAlign", inputs, attributes, {channels_first_result(node)})[0], 4);
}

Wire write_roi_pool(NodeWriter& node, const ops::RoiPool& op) {
  const Wire boxes = concat({unsqueeze(cast(node[2], node[1].dtype()), {1}), node[1]}, 1);
  const Wires inputs{channels_first(node[0], 4), boxes};
  const Attributes attributes{{"pooled_shape", Axes{op.height, op.width}},
                              {"spatial_scale", op.scale}};
  return channels_last(
      write_op(node, "MaxRoiPool", inputs, attributes, {channels_first_result(node)})[0], 4);
}

// Writes a per-channel Mul and Add as BatchNormalization. They are what remains of a batch
// normalisation with no convolution to fold into, and runtimes can run that operator in their own
// blocked layouts, unlike a Mul and an Add.
Wire as_batch_normalization(NodeWriter& node, const Wires& factors, Wire offset) {
  const Wire y = node.result();
  const Wire scale = along_axes(factors[1], y, 1, 2);
  if (!scale || !offset || y.rank() < 4 || factors[1].shape().size() == 1 ||
      factors[0].shape() != y.shape()) {
    return {};
  }
  const auto all = [&](double value) { return expand(y.scalar(value), {size_of(y, 1)}); };
  return write_op(node, "BatchNormalization", {factors[0], scale, offset, all(0), all(1)},
                  {{"epsilon", 0.0}});
}

}  // namespace

Wire fused_with_previous(NodeWriter& node, BinaryFunction function) {
  const bool adds = function == BinaryFunction::add;
  const int side = is_constant(node[0]) ? 1 : 0;
  const Wire y = node[side];
  const Wire constant = node[1 - side];
  if ((!adds && function != BinaryFunction::multiply) || !is_constant(constant) ||
      !is_float(y.dtype()) || node.uses(y) != 1 || y.shape() != node.result().shape() ||
      y.rank() < 2) {
    return {};
  }
  auto [previous, inputs] = node.producer(y);
  const bool is_layer_norm = previous.type == "LayerNormalization";
  const Wire values = is_layer_norm ? along_axes(constant, y, y.rank() - inputs[1].rank(), y.rank())
                                    : along_axes(constant, y, 1, 2);
  if (!values) return {};
  if (previous.type == "Mul" && adds) return as_batch_normalization(node, inputs, values);
  if (is_layer_norm || previous.type == "InstanceNormalization") {
    inputs.resize(3);
    if (!adds) inputs[1] = inputs[1] * values;
    if (inputs[2]) inputs[2] = binary(function, inputs[2], values);
    if (adds && !inputs[2]) inputs[2] = values;
    return write_op(node, previous.type, inputs, previous.attributes);
  }
  if (previous.type == "MatMul" && y.rank() == 2) previous.type = "Gemm";
  const bool takes_bias =
      previous.type == "Conv" || previous.type == "ConvTranspose" || previous.type == "Gemm";
  if (!adds || !takes_bias || inputs.size() != 2) return {};
  return write_op(node, previous.type, {inputs[0], inputs[1], values}, previous.attributes);
}

void add_network_ops(TranslationTable& table) {
  table.add_each(write_windows, write_normalize, write_resize, write_roi_align, write_roi_pool);
  table.add<ops::MatrixFunction>([](NodeWriter& node, const ops::MatrixFunction& op) {
    const bool is_native =
        op.kind == ops::MatrixFunction::Kind::determinant && has_kernel("Det", node[0].dtype());
    return is_native ? write_op(node, "Det", node.inputs()) : Wire();
  });
  table.add<ops::MatMul>([](NodeWriter& node, const ops::MatMul&) {
    return write_op(node, "MatMul", {node.weight(node[0]), node.weight(node[1])});
  });
}

}  // namespace netlift::write::onnx
