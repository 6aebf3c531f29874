#include <cfloat>
#include <cmath>

#include "ops/softmax.h"
#include "ops/top_k.h"
#include "read/onnx/ops/common.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

using Kind = Activation::Kind;

template <Kind kind>
Wire read_plain(Call& node) {
  return activate({kind}, node[0]);
}

Wire read_relu(Call& node) {
  const Wire x = node[0];
  return is_float(x.dtype()) ? activate(Activation::relu(), x) : maximum(x, x.scalar(0));
}

Wire read_clip(Call& node) {
  Wire x = node[0];
  if (node.opset() < 11) {
    return activate({Kind::clip, node.number("min", -FLT_MAX), node.number("max", FLT_MAX)}, x);
  }
  const Wire low = node.optional(1);
  const Wire high = node.optional(2);
  const std::optional<double> least = low ? low.fact().scalar() : -HUGE_VAL;
  const std::optional<double> most = high ? high.fact().scalar() : HUGE_VAL;
  if (is_float(x.dtype()) && least && most && *least <= *most) {
    return activate({Kind::clip, *least, *most}, x);
  }
  if (low) x = maximum(x, as_scalar(low));
  return high ? minimum(x, as_scalar(high)) : x;
}

Wire read_selu(Call& node) {
  const Activation usual = Activation::selu();
  return activate({Kind::elu, node.number("alpha", static_cast<float>(usual.alpha)),
                   node.number("gamma", static_cast<float>(usual.beta))},
                  node[0]);
}

Wire read_celu(Call& node) {
  const Wire x = node[0];
  const double alpha = node.number("alpha", 1);
  return maximum(x, x.scalar(0)) +
         minimum(alpha * unary(UnaryFunction::expm1, x / alpha), x.scalar(0));
}

Wire read_swish(Call& node) {
  const Wire x = node[0];
  const double alpha = node.number("alpha", 1);
  return alpha == 1 ? activate({Kind::swish}, x) : x * activate({Kind::sigmoid}, x * alpha);
}

Wire read_gelu(Call& node) {
  return activate(
      {node.choice<Kind>("approximate", {{"none", Kind::gelu}, {"tanh", Kind::gelu_tanh}})},
      node[0]);
}

template <Wire (*read_gate)(Call&)>
Wire read_gated(Call& node) {
  require(may_equal(node[0].shape(), node[1].shape()), "the gate has the shape ", node[0].shape(),
          " but the value has ", node[1].shape());
  return read_gate(node) * node[1];
}

Wire read_thresholded_relu(Call& node) {
  const Wire x = node[0];
  return select(compare(Relation::greater, x, x.scalar(node.number("alpha", 1))), x, x.scalar(0));
}

Wire read_shrink(Call& node) {
  const Wire x = is_float(node[0].dtype()) ? node[0] : cast(node[0], DType::float64);
  const double bias = node.number("bias", 0);
  const double limit = node.number("lambd", 0.5);
  const Wire rest = select(compare(Relation::greater, x, x.scalar(limit)), x - bias, x.scalar(0));
  return cast(select(compare(Relation::less, x, x.scalar(-limit)), x + bias, rest),
              node[0].dtype());
}

// Before opset 13, the axes from `axis` on are taken together as one.
template <Wire (*apply)(Wire, std::int64_t axis)>
Wire read_along_axis(Call& node) {
  const Wire x = node[0];
  if (node.opset() >= 13) return apply(x, node.integer("axis", -1));
  const int axis = resolve_axis(node.integer("axis", 1), x.rank());
  if (axis == x.rank() - 1) return apply(x, axis);
  return reshape(apply(merge_axes(x, axis, x.rank()), axis), {sizes_of(x, 0, x.rank())});
}

Wire softmax(Wire x, std::int64_t axis) { return emit(ops::Softmax{axis}, {x}); }

Wire log_softmax(Wire x, std::int64_t axis) { return emit(ops::Softmax{axis, true}, {x}); }

Wire hardmax(Wire x, std::int64_t axis) {
  const Wire best = emit_all(ops::TopK{axis}, {x, x.integers({1})})[1];
  const Wire places = along(count_up_to(size_of(x, axis)), axis, x.rank());
  return cast(compare(Relation::equal, places, best), x.dtype());
}

}  // namespace

Family activation_ops() {
  return {
      {"Celu", read_celu, Reading::widened},
      {"Clip", read_clip},
      {"Elu",
       [](Call& node) {
         return activate({Kind::elu, node.number("alpha", 1), 1}, node[0]);
       }},
      {"GeGLU", read_gated<read_gelu>, Reading::widened},
      {"Gelu", read_gelu, Reading::widened},
      {"HardSigmoid",
       [](Call& node) {
         return activate(
             {Kind::hard_sigmoid, node.number("alpha", 0.2F), node.number("beta", 0.5F)}, node[0]);
       }},
      {"HardSwish",
       [](Call& node) {
         return activate({Kind::hard_swish, 1.0 / 6, 0.5}, node[0]);
       }},
      {"Hardmax", read_along_axis<hardmax>},
      {"LeakyRelu",
       [](Call& node) {
         return activate({Kind::leaky_relu, node.number("alpha", 0.01F)}, node[0]);
       }},
      {"LogSoftmax", read_along_axis<log_softmax>, Reading::widened},
      {"Mish", read_plain<Kind::mish>, Reading::widened},
      {"Relu", read_relu, Reading::widened},
      {"Selu", read_selu},
      {"Shrink", read_shrink},
      {"Sigmoid", read_plain<Kind::sigmoid>, Reading::widened},
      {"Softmax", read_along_axis<softmax>, Reading::widened},
      {"Softplus", read_plain<Kind::softplus>, Reading::widened},
      {"Softsign", read_plain<Kind::softsign>, Reading::widened},
      {"SwiGLU", read_gated<read_swish>, Reading::widened},
      {"Swish", read_swish, Reading::widened},
      {"Tanh", read_plain<Kind::tanh>, Reading::widened},
      {"ThresholdedRelu", read_thresholded_relu},
  };
}

}  // namespace netlift::onnx
