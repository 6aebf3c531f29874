// The products, convolutions and activations that ONNX Runtime's optimisers fuse. They are taken
// apart here, and netlift's own passes fuse them again.

#include "compose/shapes.h"
#include "compose/split.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

// Applies the standard activation that the attribute "activation" names, with these attributes.
Wire fused_activation(NodeContext& node, Wire x, Attributes attributes) {
  const std::string name = node.string("activation", "");
  if (name.empty()) return x;
  node.choice("activation", {"Celu", "Clip", "Elu", "HardSigmoid", "HardSwish", "LeakyRelu", "Relu",
                             "Selu", "Sigmoid", "Softplus", "Softsign", "Tanh", "ThresholdedRelu"});
  // Opset 10 is the last in which Clip's bounds are attributes.
  const NodeSettings settings{10, std::move(attributes), {true}};
  NodeContext activation(node.graph(), settings, {x});
  const Wire y = operator_table().find(name)->build(activation)[0];
  activation.require_all_read();
  return y;
}

Wire read_fused_conv(NodeContext& node) {
  Wire y = convolve(node, node[0], node[1], node.optional(2));
  if (node.optional(3)) y = y + node[3];
  const std::vector<float> values = node.numbers("activation_params");
  const std::string name = node.string("activation", "");
  Attributes attributes;
  const auto name_values = [&](std::initializer_list<const char*> names) {
    require(values.size() == names.size(), name, " takes ", names.size(), " activation_params");
    auto value = values.begin();
    for (const char* attribute : names) attributes[attribute] = *value++;
  };
  if (name == "Clip") name_values({"min", "max"});
  if (name == "HardSigmoid") name_values({"alpha", "beta"});
  if (name == "LeakyRelu") name_values({"alpha"});
  return fused_activation(node, y, std::move(attributes));
}

// The input and the kernel both have their channels last.
Wire read_nhwc_conv(NodeContext& node) {
  const int rank = node[1].rank();
  return channels_last(convolve(node, channels_first(node[0], rank), channels_first(node[1], rank),
                                node.optional(2)),
                       rank);
}

Wire read_fused_gemm(NodeContext& node) {
  Attributes attributes;
  for (const std::string name : {"alpha", "beta", "gamma"}) {
    if (node.has("activation_" + name)) attributes[name] = node.number("activation_" + name);
  }
  return fused_activation(node, operator_table().find("Gemm")->build(node)[0],
                          std::move(attributes));
}

Wire read_fused_matmul(NodeContext& node) {
  const auto factor = [&](int input, const std::string& letter) {
    Wire x = node[input];
    require(x.rank() > 0, "a matrix product cannot take a scalar");
    // The matrices' rows lie along the first axis, before the batch.
    if (node.flag("transBatch" + letter)) x = move_axis(x, 0, -2);
    return node.flag("trans" + letter) && x.rank() > 1 ? matrix_transpose(x) : x;
  };
  const Wire product = matmul(factor(0, "A"), factor(1, "B"));
  const double alpha = node.number("alpha", 1);
  return alpha == 1 ? product : product * alpha;
}

template <Activation::Kind kind>
Wire read_biased_gelu(NodeContext& node) {
  return activate({kind}, node.optional(1) ? node[0] + node[1] : Wire(node[0]));
}

Wire read_gemm_fast_gelu(NodeContext& node) {
  const Wire product = matmul(node[0], node[1]);
  return activate({Activation::Kind::gelu_tanh}, node.optional(2) ? product + node[2] : product);
}

Wire read_quick_gelu(NodeContext& node) {
  const Wire x = node[0];
  const double alpha = node.number("alpha", 1.702F);
  return alpha == 1 ? activate({Activation::Kind::swish}, x) : x * sigmoid(x * alpha);
}

Wire read_bias_split_gelu(NodeContext& node) {
  const std::vector<Wire> halves = split_evenly(node[0] + node[1], -1, 2);
  return halves[0] * activate({Activation::Kind::gelu}, halves[1]);
}

}  // namespace

Family contrib_fused_ops() {
  return {
      {"com.microsoft.BiasAdd", +[](NodeContext& node) { return node[0] + node[1] + node[2]; },
       in_float32},
      {"com.microsoft.BiasGelu com.microsoft.Gelu", read_biased_gelu<Activation::Kind::gelu>,
       in_float32},
      {"com.microsoft.BiasSplitGelu", read_bias_split_gelu, in_float32},
      {"com.microsoft.FastGelu", read_biased_gelu<Activation::Kind::gelu_tanh>, in_float32},
      {"com.microsoft.FusedConv", read_fused_conv, in_float32},
      {"com.microsoft.FusedGemm", read_fused_gemm, in_float32},
      {"com.microsoft.FusedMatMul com.microsoft.TransposeMatMul", read_fused_matmul, in_float32},
      {"com.microsoft.GemmFastGelu", read_gemm_fast_gelu, in_float32},
      {"com.microsoft.NhwcConv", read_nhwc_conv, in_float32},
      {"com.microsoft.QuickGelu", read_quick_gelu, in_float32},
  };
}

}  // namespace netlift::onnx
