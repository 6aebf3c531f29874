// ONNX Runtime's normalisations, which include the additions before them.

#include "compose/gather.h"
#include "compose/normalization.h"
#include "compose/shapes.h"
#include "ops/normalize.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

// Over the last axis. `offset` may be absent.
Wire layer_normalized(Wire x, const ops::Normalize& op, const Operand& scale,
                      const Operand& offset) {
  const Wire y = emit(op, {x}) * widened(scale);
  return offset ? y + widened(offset) : y;
}

// The simplified form is an RMS normalisation, and has no offset among its inputs.
template <bool is_simplified>
Operands read_skip_layer_norm(NodeContext& node) {
  const DType stored = node[0].dtype();
  const Operand bias = node.optional(is_simplified ? 3 : 4);
  // The bias is added first, so that it can be fused into the product that made the input.
  const Wire x =
      (bias ? widened(node[0]) + widened(bias) : Wire(widened(node[0]))) + widened(node[1]);
  const ops::Normalize op{{-1}, node.number("epsilon", 1e-12F), !is_simplified};
  const Wire y = layer_normalized(x, op, node[2], is_simplified ? Operand() : node.optional(3));
  if (!node.wants(1) && !node.wants(2)) return {cast(y, stored), {}, {}, cast(x, stored)};
  const Wire spread = is_simplified ? mean(square(x), op.axes, true) : variance(x, op.axes, true);
  const Wire centre = is_simplified ? broadcast_like(x.scalar(0), spread) : mean(x, op.axes, true);
  return {cast(y, stored), centre, rsqrt(spread + op.epsilon), cast(x, stored)};
}

// BERT's input layer. The second output is the number of tokens that the mask keeps in each row.
Operands read_embed_layer_norm(NodeContext& node) {
  node.ignore("mask_index_type");
  const DType stored = node[2].dtype();
  const Wire ids = with_rank(node[0], 2);
  const auto rows = [&](int table, Wire indices) -> Wire {
    return widened(take_nonnegative(node[table], indices));
  };
  Wire x = rows(2, ids) + rows(3, node.optional(8) ? node[8] : arange(size_of(ids, 1)));
  if (node.optional(1)) x = x + rows(4, node[1]);
  const Wire y = layer_normalized(x, {{-1}, node.number("epsilon", 1e-12F)}, node[5], node[6]);
  const Wire lengths = node.optional(7) ? sum(int32(equal(node[7], 1)), {1})
                                        : full(size_of(ids, 0), DType::int32, 0);
  return {cast(y, stored), lengths, cast(x, stored)};
}

ChannelLayout group_norm_layout(NodeContext& node) { return {node.flag("channels_last", true), 4}; }

Wire group_normalized(NodeContext& node, Wire x) {
  const ChannelLayout layout = group_norm_layout(node);
  const Wire normal = group_norm(x, layout, node.integer("groups"), node.number("epsilon", 1e-5F));
  const Wire y = scale_channels(normal, node[1], node[2], layout.is_channels_last);
  return node.flag("activation") ? activate({Activation::Kind::swish}, y) : y;
}

Operands read_skip_group_norm(NodeContext& node) {
  require(group_norm_layout(node).is_channels_last, "channels_last = 0 is not supported");
  Wire x = node[0] + (node[3].rank() == 2 ? unsqueeze(node[3], {1, 2}) : Wire(node[3]));
  if (node.optional(4)) x = x + node[4];
  return {group_normalized(node, x), x};
}

}  // namespace

Family contrib_normalization_ops() {
  return {
      {"com.microsoft.EmbedLayerNormalization", read_embed_layer_norm},
      {"com.microsoft.GroupNorm",
       +[](NodeContext& node) { return group_normalized(node, node[0]); }, in_float32},
      {"com.microsoft.SkipGroupNorm", read_skip_group_norm, in_float32},
      {"com.microsoft.SkipLayerNormalization", read_skip_layer_norm<false>},
      {"com.microsoft.SkipSimplifiedLayerNormalization", read_skip_layer_norm<true>},
  };
}

}  // namespace netlift::onnx
