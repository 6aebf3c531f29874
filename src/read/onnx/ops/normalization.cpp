#include "compose/normalization.h"
#include "ops/normalize.h"
#include "read/onnx/ops/common.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

double read_epsilon(NodeContext& node) {
  // Statistics are always taken in float32 or wider.
  node.ignore("stash_type");
  return node.number("epsilon", 1e-5F);
}

// An input with one value for each channel, shaped to broadcast against x.
Wire channel_input(NodeContext& node, int input, Wire x) {
  const Wire values = cast(node[input], x.dtype());
  return unsqueeze(values, axis_range(values.rank(), x.rank() - 1));
}

// In training mode the batch's own statistics are used, and the further outputs are the updated
// running mean and variance.
Operands read_training_batch_norm(NodeContext& node) {
  const Wire x = widened(node[0]);
  Axes axes = axis_range(2, x.rank());
  axes.insert(axes.begin(), 0);
  const Wire normal = emit(ops::Normalize{axes, read_epsilon(node)}, {x});

  const double momentum = node.number("momentum", 0.9F);
  const auto running_average = [&](int input, Wire current) {
    return cast(cast(node[input], x.dtype()) * momentum + current * (1 - momentum),
                node[input].dtype());
  };
  return {cast(normal * channel_input(node, 1, x) + channel_input(node, 2, x), node[0].dtype()),
          running_average(3, mean(x, axes)), running_average(4, variance(x, axes))};
}

Operands read_batch_norm(NodeContext& node) {
  node.declare_outputs({{node[0].dtype(), node[0].shape()},
                        {node[3].dtype(), node[3].shape()},
                        {node[4].dtype(), node[4].shape()}});
  if (node.flag("training_mode")) return read_training_batch_norm(node);
  // Before opset 14 these outputs were the only sign of training.
  require(!node.wants(1) && !node.wants(2),
          "this batch normalisation gives training statistics; export the model for inference");
  node.ignore("momentum");
  // With spatial = 0 the statistics have more axes, which broadcasting handles.
  if (node.opset() < 9) node.ignore("spatial");
  const Wire x = widened(node[0]);
  const BatchStatistics statistics{channel_input(node, 1, x), channel_input(node, 2, x),
                                   channel_input(node, 3, x), channel_input(node, 4, x),
                                   read_epsilon(node)};
  return {cast(batch_norm(x, statistics), node[0].dtype())};
}

Wire read_instance_norm(NodeContext& node) {
  const Wire x = node[0];
  const Wire normal = emit(ops::Normalize{axis_range(2, x.rank()), read_epsilon(node)}, {x});
  return normal * channel_input(node, 1, x) + channel_input(node, 2, x);
}

Wire read_group_norm(NodeContext& node) {
  const Wire x = node[0];
  const Wire groups = reshape(x, {size_of(x, 0), node.integer("num_groups"), -1});
  const auto scaled = [&](Wire normal) {
    return normal * channel_input(node, 1, normal) + channel_input(node, 2, normal);
  };
  const Wire normal = emit(ops::Normalize{{2}, read_epsilon(node)}, {groups});
  const Wire sizes = sizes_of(x, 0, x.rank());
  // The scale and the bias have a value for each group until opset 21, and then for each channel.
  return node.opset() < 21 ? reshape(scaled(normal), {sizes}) : scaled(reshape(normal, {sizes}));
}

Axes trailing_axes(NodeContext& node) {
  const int rank = node[0].rank();
  return axis_range(resolve_axis(node.integer("axis", -1), rank), rank);
}

Operands read_layer_norm(NodeContext& node) {
  const DType stored = node[0].dtype();
  const DType statistics = node.dtype("stash_type", DType::float32);
  node.declare_outputs({{stored, node[0].shape()},
                        {statistics, Shape::unranked()},
                        {statistics, Shape::unranked()}});
  const Wire x = widened(node[0]);
  const ops::Normalize op{trailing_axes(node), read_epsilon(node)};
  Wire y = emit(op, {x}) * widened(node[1]);
  if (node.optional(2)) y = y + widened(node[2]);
  if (!node.wants(1) && !node.wants(2)) return {cast(y, stored)};
  return {cast(y, stored), cast(mean(x, op.axes, true), statistics),
          cast(rsqrt(variance(x, op.axes, true) + op.epsilon), statistics)};
}

Wire read_rms_norm(NodeContext& node) {
  node.declare_outputs({{node[1].dtype(), node[0].shape()}});
  const Wire normal =
      emit(ops::Normalize{trailing_axes(node), read_epsilon(node), false}, {node[0]});
  return cast(normal, node[1].dtype()) * node[1];
}

Wire read_mean_variance_norm(NodeContext& node) {
  Axes axes = node.has("axes") ? node.integers("axes") : Axes{0, 2, 3};
  if (axes.empty()) axes = axis_range(0, node[0].rank());
  const Wire centred = node[0] - mean(node[0], axes, true);
  return centred / (sqrt(mean(square(centred), axes, true)) + node.number("epsilon", 1e-9F));
}

Wire read_lp_norm(NodeContext& node) {
  const Wire x = node[0];
  const std::int64_t p = node.integer("p", 2);
  require(p == 1 || p == 2, "p is ", p, " but must be 1 or 2");
  const Wire norm = vector_norm(x, static_cast<double>(p), {node.integer("axis", -1)}, true);
  return x / masked_fill(norm, equal(norm, 0), 1);
}

Wire read_local_response(NodeContext& node) {
  const int rank = node[0].rank();
  const Wire x = channels_last(node[0], rank);
  const Wire base = neighbour_mean(square(x), node.integer("size")) * node.number("alpha", 1e-4F) +
                    node.number("bias", 1);
  return channels_first(x * power(base, -node.number("beta", 0.75F)), rank);
}

}  // namespace

Family normalization_ops() {
  return {
      {"BatchNormalization", read_batch_norm},
      {"GroupNormalization", read_group_norm, in_float32},
      {"InstanceNormalization", read_instance_norm, in_float32},
      {"LRN", read_local_response, in_float32},
      {"LayerNormalization", read_layer_norm},
      {"LpNormalization", read_lp_norm, in_float32},
      {"MeanVarianceNormalization", read_mean_variance_norm, in_float32},
      // The second is ONNX Runtime's older name, which it puts in the main domain.
      {"RMSNormalization SimplifiedLayerNormalization", read_rms_norm},
  };
}

}  // namespace netlift::onnx
