// Products, windows, normalisation and resizing.
#include <algorithm>

#include "base/fail.h"
#include "ops/conv.h"
#include "ops/linear_algebra.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "ops/roi_align.h"
#include "ops/roi_pool.h"
#include "write/common/layout.h"
#include "write/onnx/dialect.h"

namespace netlift::onnx_writer {
namespace {

using writing::along_axes;

bool are_ones(const Axes& values) { return std::ranges::count(values, 1) == std::ssize(values); }

Attributes window_attributes(const ops::Window& window, const Axes& size) {
  Attributes attributes{{"kernel_shape", size}};
  if (!are_ones(window.strides)) attributes["strides"] = window.strides;
  if (!are_ones(window.dilations)) attributes["dilations"] = window.dilations;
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

// ONNX Runtime's own same padding takes no dilation, and shifts windows that skip elements.
std::optional<ops::Window> window_for(const ops::Window& window, Wire x, const Axes& size) {
  if (std::optional<ops::Window> known = writing::settled(window, x.shape(), size)) return known;
  for (int axis = 0; window.padding != ops::Padding::given && axis < std::ssize(size); ++axis) {
    if (window.dilation(axis) != 1 || window.stride(axis) > size[axis]) return std::nullopt;
  }
  return window;
}

Wire write_conv(Call& call, const ops::Conv& op) {
  const Axes size = writing::kernel_size(call[1]);
  const std::optional<ops::Window> window = window_for(op.window, call[0], size);
  if (!window) return {};
  Attributes attributes = window_attributes(*window, size);
  if (op.groups != 1) attributes["group"] = op.groups;
  return write(call, "Conv", {call[0], call.weight(writing::filters_first(call[1]))}, attributes);
}

Wire write_conv_transpose(Call& call, const ops::ConvTranspose& given) {
  const std::optional<ops::ConvTranspose> op = writing::settled(given, call);
  if (!op) return {};
  Attributes attributes = window_attributes(op->window, writing::kernel_size(call[1]));
  if (op->groups != 1) attributes["group"] = op->groups;
  if (std::ranges::max(op->output_padding) > 0) attributes["output_padding"] = op->output_padding;
  const Wire kernel = call.weight(writing::channels_first_kernel(call[1], op->groups));
  return write(call, "ConvTranspose", {call[0], kernel}, attributes);
}

// ONNX Runtime would merge a Pad of zeros into the pooling, where they could no longer win. It
// leaves one of negative zeros alone.
Wire kept_from_merging(Call& call, Wire x) {
  const auto [before, inputs] = call.step_behind(x);
  if (before.type != "Pad" || inputs.size() != 2 || !before.attributes.empty()) return x;
  return write(call, "Pad", {inputs[0], inputs[1], x.scalar(-0.0)}, {}, {x.fact()})[0];
}

Wire write_pool(Call& call, const ops::Pool& op) {
  const bool is_max = op.kind == ops::Pool::Kind::max;
  const std::optional<ops::Window> window = window_for(op.window, call[0], op.size);
  if (!window || call[0].dtype() > DType::float16 || op.size.size() > 3) return {};
  if (writing::may_fall_short(op.window, call[0], op.size) || writing::pads_with_zeros(op))
    return {};
  if (op.skips_nan && writing::can_afford_exact_maximum(op, call[0])) return {};
  const bool counts_padding = !is_max && op.counts_padding;
  if (counts_padding && writing::overhangs(op.window, *window)) return {};
  if (!is_max && !are_ones(window->dilations) && opset(call) < 19) return {};
  for (int axis = 0; axis < std::ssize(op.size); ++axis) {
    if (std::max(window->pad_before(axis), window->pad_after(axis)) >= op.size[axis]) return {};
  }
  Attributes attributes = window_attributes(*window, op.size);
  if (window->rounds_up) attributes["ceil_mode"] = 1;
  if (counts_padding) attributes["count_include_pad"] = 1;
  return write(call, is_max ? "MaxPool" : "AveragePool", {kept_from_merging(call, call[0])},
               attributes);
}

Wire write_windows(Call& call, const writing::ChannelsFirst& node) {
  if (const auto* pool = node.op.as<ops::Pool>()) return write_pool(call, *pool);
  if (!has_kernel("Conv", call[0].dtype())) return writing::convolution_as_product(call, node.op);
  if (const auto* conv = node.op.as<ops::Conv>()) return write_conv(call, *conv);
  return write_conv_transpose(call, *node.op.as<ops::ConvTranspose>());
}

Wire write_normalize(Call& call, const ops::Normalize& op) {
  const Wire x = call[0];
  const std::optional<int> first = writing::first_of_last_axes(op.axes, x.shape());
  if (!first || !op.centers || x.dtype() == DType::float64) return {};
  const auto filled_over = [&](double value, int begin, int end) {
    return expand(x.scalar(value), {sizes_of(x, begin, end)});
  };
  if (*first == 2 && x.rank() > 3 && x.shape()[1].is_number()) {
    // ONNX Runtime scales the elements before it takes their mean away, and so loses the digits
    // of values that lie far from zero.
    const Wire centered = x - reduce(ops::Reduce::Kind::mean, x, op.axes, true);
    return write(call, "InstanceNormalization",
                 {centered, filled_over(1, 1, 2), filled_over(0, 1, 2)}, {{"epsilon", op.epsilon}});
  }
  if (opset(call) < 17 || !x.shape().part(*first, x.rank()).is_fixed()) return {};
  return write(call, "LayerNormalization", {x, filled_over(1, *first, x.rank())},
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

// ONNX Runtime refuses a cubic that shrinks an image, once it has merged the transposes around it.
bool may_shrink(const Call& call, const ops::Resize& op) {
  return op.factor < 1 && std::ranges::any_of(op.axes, [&](std::int64_t axis) {
           return !(call.result().shape()[axis] - call[0].shape()[axis]).is_never_negative();
         });
}

// The Resize that ONNX has and that does what `op` does, if there is one.
std::optional<ops::Resize> native_resize(const Call& call, const ops::Resize& op) {
  using enum ops::Resize::Method;
  const int rank = call[0].rank();
  const auto is_spatial = [&](std::int64_t axis) { return resolve_axis(axis, rank) >= 2; };
  if (op.method > cubic || call[0].dtype() > DType::float16 || rank > 5 ||
      op.factor != static_cast<float>(op.factor) ||
      (op.method == cubic && (rank != 4 || may_shrink(call, op))) ||
      !std::ranges::all_of(op.axes, is_spatial)) {
    return std::nullopt;
  }
  // ONNX Runtime copies its input if no size changes, where so small a factor should still shift
  // it.
  if (op.factor > 1 && op.factor < 1.5 &&
      !(call[0].shape().is_fixed() && call[0].shape() != call.result().shape()))
    return std::nullopt;
  const ops::Resize own{op.axes,        op.method,
                        op.grid,        op.rounding,
                        op.cubic_slope, op.drops_outside && op.method == cubic,
                        false,          0,
                        true,           op.factor};
  ops::Resize plainest = own;
  plainest.grid = ops::Resize::Grid::asymmetric;
  plainest.rounding = ops::Resize::Rounding::down;
  if (op.method == nearest && writing::samples_alike(call, op, plainest)) return plainest;
  return writing::samples_alike(call, op, own) ? std::optional(own) : std::nullopt;
}

// A Resize by scales that only continues the one before it along other axes is merged with that.
Wire write_scaling(Call& call, std::vector<float> scales, Wire nothing, Attributes attributes) {
  Wire x = call[0];
  const auto [before, inputs] = call.step_behind(x);
  if (before.type == "Resize" && inputs.size() == 3 && before.attributes == attributes &&
      call.uses(x) == 1) {
    const Tensor earlier = inputs[2].fact().constant.tensor();
    const auto is_apart = [](float a, float b) { return a == 1 || b == 1; };
    if (std::ranges::equal(scales, earlier.values<float>(), is_apart)) {
      std::ranges::transform(scales, earlier.values<float>(), scales.begin(), std::multiplies());
      x = inputs[0];
    }
  }
  return write(call, "Resize", {x, nothing, x.constant(Tensor::copy_of<float>({x.rank()}, scales))},
               std::move(attributes));
}

Wire write_resize(Call& call, const ops::Resize& given) {
  if (const Wire turned = writing::resize_channels_first(call, given)) return turned;
  const std::optional<ops::Resize> op = native_resize(call, given);
  if (!op) return {};
  const Wire x = call[0];
  std::vector<float> scales(x.rank(), 1);
  std::vector<Size> sizes;
  sizes.reserve(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) sizes.emplace_back(size_of(x, axis));
  for (std::int64_t index = 0; index < std::ssize(op->axes); ++index) {
    const int axis = resolve_axis(op->axes[index], x.rank());
    const auto whole = static_cast<float>(writing::whole_factor(call, axis).value_or(0));
    scales[axis] = op->factor != 0 ? static_cast<float>(op->factor) : whole;
    sizes[axis] = slice(writing::as_list(call[1]), 0, index, index + 1);
  }
  const Wire nothing = opset(call) < 13 ? x.constant(Tensor(DType::float32, {0})) : Wire();
  if (std::ranges::count(scales, 0) == 0)
    return write_scaling(call, std::move(scales), nothing, resize_attributes(*op));
  return write(call, "Resize", {x, nothing, nothing, size_list(x, sizes)}, resize_attributes(*op));
}

Wire write_roi_align(Call& call, const ops::RoiAlign& op) {
  Attributes attributes{{"output_height", op.height},
                        {"output_width", op.width},
                        {"sampling_ratio", op.samples},
                        {"spatial_scale", op.scale},
                        {"mode", op.takes_maximum ? "max" : "avg"}};
  require(opset(call) >= 16 || !op.half_pixel, "a half-pixel RoiAlign needs --opset 16");
  if (opset(call) >= 16)
    attributes["coordinate_transformation_mode"] =
        op.half_pixel ? "half_pixel" : "output_half_pixel";
  const Shape& shape = call.result().shape();
  const Wires inputs{transpose(call[0], writing::to_channels_first(4)), call[1],
                     cast(call[2], DType::int64)};
  const Fact crops{call[0].dtype(), {shape[0], shape[3], shape[1], shape[2]}};
  return transpose(write(call, "RoiAlign", inputs, attributes, {crops})[0],
                   writing::to_channels_last(4));
}

Wire write_roi_pool(Call& call, const ops::RoiPool& op) {
  const Shape& shape = call.result().shape();
  const Wire boxes = concat({unsqueeze(cast(call[2], call[1].dtype()), {1}), call[1]}, 1);
  const Fact crops{call[0].dtype(), {shape[0], shape[3], shape[1], shape[2]}};
  return ops::channels_last(
      write(call, "MaxRoiPool", {ops::channels_first(call[0], 4), boxes},
            {{"pooled_shape", Axes{op.height, op.width}}, {"spatial_scale", op.scale}}, {crops})[0],
      4);
}

// A scale and an offset for each channel, which is what is left of a batch normalisation that has
// no product before it. Runtimes keep that operator in their own layouts, unlike a Mul and an Add.
Wire as_batch_normalization(Call& call, const Wires& factors, Wire offset) {
  const Wire y = call.result();
  const Wire scale = along_axes(factors[1], y, 1, 2);
  if (!scale || !offset || y.rank() < 4 || factors[1].shape().size() == 1 ||
      factors[0].shape() != y.shape()) {
    return {};
  }
  const auto all = [&](double value) { return expand(y.scalar(value), {size_of(y, 1)}); };
  return write(call, "BatchNormalization", {factors[0], scale, offset, all(0), all(1)},
               {{"epsilon", 0.0}});
}

}  // namespace

Wire fused_with_previous(Call& call, BinaryFunction function) {
  const bool adds = function == BinaryFunction::add;
  const int side = is_constant(call[0]) ? 1 : 0;
  const Wire y = call[side];
  const Wire constant = call[1 - side];
  if ((!adds && function != BinaryFunction::multiply) || !is_constant(constant) ||
      !is_float(y.dtype()) || call.uses(y) != 1 || y.shape() != call.result().shape() ||
      y.rank() < 2) {
    return {};
  }
  auto [step, inputs] = call.step_behind(y);
  const bool is_layer_norm = step.type == "LayerNormalization";
  const Wire values = is_layer_norm ? along_axes(constant, y, y.rank() - inputs[1].rank(), y.rank())
                                    : along_axes(constant, y, 1, 2);
  if (!values) return {};
  if (step.type == "Mul" && adds) return as_batch_normalization(call, inputs, values);
  if (is_layer_norm || step.type == "InstanceNormalization") {
    inputs.resize(3);
    if (!adds) inputs[1] = inputs[1] * values;
    if (inputs[2]) inputs[2] = binary(function, inputs[2], values);
    if (adds && !inputs[2]) inputs[2] = values;
    return write(call, step.type, inputs, step.attributes);
  }
  if (step.type == "MatMul" && y.rank() == 2) step.type = "Gemm";
  const bool takes_bias =
      step.type == "Conv" || step.type == "ConvTranspose" || step.type == "Gemm";
  if (!adds || !takes_bias || inputs.size() != 2) return {};
  return write(call, step.type, {inputs[0], inputs[1], values}, step.attributes);
}

void add_network_ops(Table& table) {
  table.add<writing::ChannelsFirst>(write_windows);
  table.add<ops::Normalize>(write_normalize);
  table.add<ops::Resize>(write_resize);
  table.add<ops::RoiAlign>(write_roi_align);
  table.add<ops::RoiPool>(write_roi_pool);
  table.add<ops::MatrixFunction>([](Call& call, const ops::MatrixFunction& op) {
    const bool is_native =
        op.kind == ops::MatrixFunction::Kind::determinant && has_kernel("Det", call[0].dtype());
    return is_native ? write(call, "Det", call.inputs()) : Wire();
  });
  table.add<ops::MatMul>([](Call& call, const ops::MatMul&) {
    return write(call, "MatMul", {call.weight(call[0]), call.weight(call[1])});
  });
}

}  // namespace netlift::onnx_writer
