#include "read/tensorflow/ops/dilation.h"

#include <algorithm>

#include "ops/conv.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "read/tensorflow/ops/common.h"
#include "tensor/extents.h"

namespace netlift::tensorflow {

/// The operands of a SpaceToBatchND, and the nodes that have been applied to its result.
struct SpaceToBatchChain {
  Wire source;
  Axes blocks;
  Wire paddings;
  /// In execution order.
  std::vector<const Node*> steps;
};

namespace {

// Enough for a separable convolution and the layout changes around its two halves.
constexpr std::size_t max_steps = 16;

constexpr std::int64_t batch = -1;
constexpr std::int64_t unblocked = -2;

// For each axis of a tensor in the chain: the index of the block size that it was divided by, or
// `batch`, or `unblocked`.
using AxisRoles = std::vector<std::int64_t>;

AxisRoles initial_roles(const SpaceToBatchChain& chain) {
  AxisRoles roles(chain.source.rank(), unblocked);
  roles[0] = batch;
  for (std::size_t block = 0; block < chain.blocks.size(); ++block) roles[block + 1] = block;
  return roles;
}

std::int64_t block_of(const SpaceToBatchChain& chain, std::int64_t role) {
  return role < 0 ? 1 : chain.blocks[role];
}

bool is_unpadded_and_unstrided(const ops::Conv& conv, const Shape& kernel) {
  for (int axis = 0; axis < kernel.rank() - 2; ++axis) {
    const ops::Window& window = conv.window;
    const bool pads = window.padding != ops::Padding::given
                          ? kernel[axis] != 1
                          : window.pad_before(axis) != 0 || window.pad_after(axis) != 0;
    if (pads || window.stride(axis) != 1 || window.dilation(axis) != 1) return false;
  }
  return true;
}

// The axes' roles after one more node. Empty if that node has no dilated equivalent.
AxisRoles roles_after(const SpaceToBatchChain& chain, const AxisRoles& roles, const Node& step) {
  const Graph& graph = chain.source.graph();
  AxisRoles result;
  if (const auto* conv = step.op.as<ops::Conv>()) {
    const bool fits = roles[0] == batch && block_of(chain, roles.back()) == 1;
    return fits && is_unpadded_and_unstrided(*conv, graph.shape(step.inputs[1])) ? roles
                                                                                 : AxisRoles();
  }
  if (const auto* transpose = step.op.as<ops::Transpose>()) {
    for (const std::int64_t axis : transpose->order) result.push_back(roles[axis]);
  } else if (const auto* added = step.op.as<ops::Unsqueeze>(); added && added->axes.size() == 1) {
    result = roles;
    result.insert(result.begin() + resolve_axis(added->axes[0], std::ssize(roles) + 1), unblocked);
  } else if (const auto* removed = step.op.as<ops::Squeeze>();
             removed && removed->axes.size() == 1) {
    const int axis = resolve_axis(removed->axes[0], std::ssize(roles));
    if (roles[axis] != unblocked) return {};
    result = roles;
    result.erase(result.begin() + axis);
  }
  return result;
}

// Pads each blocked axis by its row of `amounts`.
Wire padded(Wire x, const AxisRoles& roles, Wire amounts) {
  std::vector<Wire> rows;
  for (const std::int64_t role : roles) {
    rows.push_back(role < 0 ? x.integers({0, 0}) : pick(amounts, 0, role));
  }
  return emit(ops::Pad{}, {x, stack(rows, 0)});
}

// Cropping the output of an unpadded convolution equals padding its input less. The subtraction is
// done on flat lists, which shape inference follows, so that free sizes in the two can cancel.
Wire subtract_crops(Wire paddings, Wire crops) {
  return reshape(int64(reshape(paddings, {-1})) - int64(reshape(crops, {-1})), {-1, 2});
}

Wire dilated_equivalent(const SpaceToBatchChain& chain, Wire crops) {
  std::vector<AxisRoles> roles{initial_roles(chain)};
  for (const Node* step : chain.steps) {
    roles.push_back(roles_after(chain, roles.back(), *step));
    if (roles.back().empty()) return {};
  }
  const auto is_conv = [](const Node* step) { return step->op.as<ops::Conv>() != nullptr; };
  const auto first_conv = std::ranges::find_if(chain.steps, is_conv);
  if (roles.back() != roles[0] || first_conv == chain.steps.end()) return {};

  Wire x = chain.source;
  Graph& graph = x.graph();
  for (std::size_t at = 0; at < chain.steps.size(); ++at) {
    const Node& step = *chain.steps[at];
    graph.set_origin(step.origin);
    if (&step == *first_conv) x = padded(x, roles[at], subtract_crops(chain.paddings, crops));
    if (!is_conv(&step)) {
      x = emit(step.op, {x});
      continue;
    }
    ops::Conv conv{{}, step.op.as<ops::Conv>()->groups};
    for (std::size_t axis = 1; axis + 1 < roles[at].size(); ++axis) {
      conv.window.dilations.push_back(block_of(chain, roles[at][axis]));
    }
    x = emit(conv, {x, Wire(graph, step.inputs[1])});
  }
  return x;
}

}  // namespace

void fuse_dilated_convolution(const NodeContext& node, EdgeValues& outputs) {
  const std::string& op = node.def.op;
  // Without a rank, nothing has checked that the later steps suit the source.
  if (op == "SpaceToBatchND" && outputs[0].wire.shape().is_ranked()) {
    outputs[0].space_to_batch = std::make_shared<SpaceToBatchChain>(
        SpaceToBatchChain{node[0], node.constant_integers(1, "blocks"), node[2]});
    return;
  }
  if (outputs.size() != 1 || !outputs[0].wire || node.size() == 0 ||
      !node.operand(0).space_to_batch)
    return;
  SpaceToBatchChain chain = *node.operand(0).space_to_batch;
  if (op == "BatchToSpaceND") {
    if (node.constant_integers(1, "blocks") != chain.blocks) return;
    if (const Wire result = dilated_equivalent(chain, node[2])) outputs[0].wire = result;
    return;
  }
  const auto earlier = std::ssize(chain.steps);
  for (Value value = outputs[0].wire.value(); value != node[0].value();) {
    const Node* step = node.scope.graph.producer(value);
    if (step == nullptr || step->inputs.empty() || chain.steps.size() == max_steps) return;
    chain.steps.insert(chain.steps.begin() + earlier, step);
    value = step->inputs[0];
  }
  outputs[0].space_to_batch = std::make_shared<SpaceToBatchChain>(std::move(chain));
}

}  // namespace netlift::tensorflow
