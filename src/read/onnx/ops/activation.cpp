#include <cfloat>
#include <cmath>

#include "read/onnx/ops/common.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

using Kind = Activation::Kind;

template <Kind kind>
Wire read_plain(NodeContext& node) {
  return activate({kind}, node[0]);
}

Wire read_relu(NodeContext& node) {
  const Wire x = node[0];
  return is_float(x.dtype()) ? relu(x) : maximum(x, 0);
}

// The bounds are attributes before opset 11, and inputs from then on.
Wire read_clip(NodeContext& node) {
  Wire x = node[0];
  if (node.opset() < 11) {
    return activate({Kind::clip, node.number("min", -FLT_MAX), node.number("max", FLT_MAX)}, x);
  }
  const Wire low = node.optional(1);
  const Wire high = node.optional(2);
  const std::optional<double> least = low ? low.fact().scalar() : -HUGE_VAL;
  const std::optional<double> most = high ? high.fact().scalar() : HUGE_VAL;
  if (is_float(x.dtype()) && least && most && *least <= *most) return clamp(x, *least, *most);
  if (low) x = maximum(x, as_scalar(low));
  return high ? minimum(x, as_scalar(high)) : x;
}

Wire read_selu(NodeContext& node) {
  const Activation usual = Activation::selu();
  return activate({Kind::elu, node.number("alpha", static_cast<float>(usual.alpha)),
                   node.number("gamma", static_cast<float>(usual.beta))},
                  node[0]);
}

Wire read_celu(NodeContext& node) {
  const Wire x = node[0];
  const double alpha = node.number("alpha", 1);
  return maximum(x, 0) + minimum(alpha * unary(UnaryFunction::expm1, x / alpha), x.scalar(0));
}

Wire read_swish(NodeContext& node) {
  const Wire x = node[0];
  const double alpha = node.number("alpha", 1);
  return alpha == 1 ? activate({Kind::swish}, x) : x * activate({Kind::sigmoid}, x * alpha);
}

Wire read_gelu(NodeContext& node) {
  return activate(
      {node.choice<Kind>("approximate", {{"none", Kind::gelu}, {"tanh", Kind::gelu_tanh}})},
      node[0]);
}

// GeGLU and SwiGLU: an activation of the first input, times the second.
template <Wire (*read_gate)(NodeContext&)>
Wire read_gated(NodeContext& node) {
  require(may_equal(node[0].shape(), node[1].shape()), "the gate has the shape ", node[0].shape(),
          " but the value has ", node[1].shape());
  return read_gate(node) * node[1];
}

Wire read_thresholded_relu(NodeContext& node) {
  const Wire x = node[0];
  return only_where(x > node.number("alpha", 1), x);
}

Wire read_shrink(NodeContext& node) {
  const Wire x = is_float(node[0].dtype()) ? node[0] : cast(node[0], DType::float64);
  const double bias = node.number("bias", 0);
  const double limit = node.number("lambd", 0.5);
  const Wire rest = select(x > limit, x - bias, x.scalar(0));
  return cast(select(x < -limit, x + bias, rest), node[0].dtype());
}

// Before opset 13, Softmax, LogSoftmax and Hardmax flatten the axes from `axis` on into one.
template <Wire (*apply)(Wire, std::int64_t axis)>
Wire read_along_axis(NodeContext& node) {
  const Wire x = node[0];
  if (node.opset() >= 13) return apply(x, node.integer("axis", -1));
  const int axis = resolve_axis(node.integer("axis", 1), x.rank());
  if (axis == x.rank() - 1) return apply(x, axis);
  return reshape(apply(merge_axes(x, axis, x.rank()), axis), {sizes_of(x, 0, x.rank())});
}

Wire hardmax(Wire x, std::int64_t axis) {
  const Wire best = index_of_extreme(x, axis, true);
  const Wire positions = along(arange(size_of(x, axis)), axis, x.rank());
  return cast(equal(positions, best), x.dtype());
}

}  // namespace

Family activation_ops() {
  return {
      {"Celu", read_celu, in_float32},
      {"Clip", read_clip},
      {"Elu",
       +[](NodeContext& node) {
         return activate({Kind::elu, node.number("alpha", 1), 1}, node[0]);
       }},
      {"GeGLU", read_gated<read_gelu>, in_float32},
      {"Gelu", read_gelu, in_float32},
      {"HardSigmoid",
       +[](NodeContext& node) {
         return activate(
             {Kind::hard_sigmoid, node.number("alpha", 0.2F), node.number("beta", 0.5F)}, node[0]);
       }},
      {"HardSwish",
       +[](NodeContext& node) {
         return activate({Kind::hard_swish, 1.0 / 6, 0.5}, node[0]);
       }},
      {"Hardmax", read_along_axis<hardmax>},
      {"LeakyRelu",
       +[](NodeContext& node) {
         return activate({Kind::leaky_relu, node.number("alpha", 0.01F)}, node[0]);
       }},
      {"LogSoftmax", read_along_axis<log_softmax>, in_float32},
      {"Mish", read_plain<Kind::mish>, in_float32},
      {"Relu", read_relu, in_float32},
      {"Selu", read_selu},
      {"Shrink", read_shrink},
      {"Sigmoid", read_plain<Kind::sigmoid>, in_float32},
      {"Softmax", read_along_axis<softmax>, in_float32},
      {"Softplus", read_plain<Kind::softplus>, in_float32},
      {"Softsign", read_plain<Kind::softsign>, in_float32},
      {"SwiGLU", read_gated<read_swish>, in_float32},
      {"Swish", read_swish, in_float32},
      {"Tanh", read_plain<Kind::tanh>, in_float32},
      {"ThresholdedRelu", read_thresholded_relu},
  };
}

}  // namespace netlift::onnx
