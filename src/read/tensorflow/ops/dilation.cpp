#include "read/tensorflow/ops/dilation.h"

#include <algorithm>

#include "ops/conv.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "read/tensorflow/ops/common.h"
#include "tensor/extents.h"

namespace netlift::tensorflow {

/// The result of SpaceToBatchND, and of what has been done to it that has a dilated equivalent.
struct Spread {
  Wire source;
  Axes blocks;
  Wire paddings;
  /// In order, the nodes since then.
  std::vector<const Node*> steps;
};

namespace {

// Two convolutions with the changes of layout around them.
constexpr std::size_t most_steps = 16;

constexpr std::int64_t batch = -1;
constexpr std::int64_t unspread = -2;

// For each axis of a spread tensor, the block that it has been divided by, `batch` or `unspread`.
using Roles = std::vector<std::int64_t>;

Roles first_roles(const Spread& spread) {
  Roles roles(spread.source.rank(), unspread);
  roles[0] = batch;
  for (std::size_t block = 0; block < spread.blocks.size(); ++block) roles[block + 1] = block;
  return roles;
}

std::int64_t block_of(const Spread& spread, std::int64_t role) {
  return role < 0 ? 1 : spread.blocks[role];
}

bool is_plain(const ops::Conv& conv, const Shape& kernel) {
  for (int axis = 0; axis < kernel.rank() - 2; ++axis) {
    const ops::Window& window = conv.window;
    const bool pads = window.padding != ops::Padding::given
                          ? kernel[axis] != 1
                          : window.pad_before(axis) != 0 || window.pad_after(axis) != 0;
    if (pads || window.stride(axis) != 1 || window.dilation(axis) != 1) return false;
  }
  return true;
}

// The roles after a step; none if it has no dilated equivalent.
Roles moved(const Spread& spread, const Roles& roles, const Node& step) {
  const Graph& graph = spread.source.graph();
  Roles result;
  if (const auto* conv = step.op.as<ops::Conv>()) {
    const bool fits = roles[0] == batch && block_of(spread, roles.back()) == 1;
    return fits && is_plain(*conv, graph.shape(step.inputs[1])) ? roles : Roles();
  }
  if (const auto* transpose = step.op.as<ops::Transpose>()) {
    for (const std::int64_t axis : transpose->order) result.push_back(roles[axis]);
  } else if (const auto* added = step.op.as<ops::Unsqueeze>(); added && added->axes.size() == 1) {
    result = roles;
    result.insert(result.begin() + resolve_axis(added->axes[0], std::ssize(roles) + 1), unspread);
  } else if (const auto* gone = step.op.as<ops::Squeeze>(); gone && gone->axes.size() == 1) {
    const int axis = resolve_axis(gone->axes[0], std::ssize(roles));
    if (roles[axis] != unspread) return {};
    result = roles;
    result.erase(result.begin() + axis);
  }
  return result;
}

// Cropping the output of such convolutions is the same as padding their input less.
Wire padded(Wire x, const Roles& roles, Wire amounts) {
  std::vector<Wire> rows;
  for (const std::int64_t role : roles) {
    rows.push_back(role < 0 ? x.integers({0, 0}) : pick(amounts, 0, role));
  }
  return emit(ops::Pad{}, {x, stack(rows, 0)});
}

// Row by row, where the sizes that the two share can still cancel.
Wire less(Wire paddings, Wire crops) {
  return reshape(int64(reshape(paddings, {-1})) - int64(reshape(crops, {-1})), {-1, 2});
}

Wire dilated(const Spread& spread, Wire crops) {
  std::vector<Roles> roles{first_roles(spread)};
  for (const Node* step : spread.steps) {
    roles.push_back(moved(spread, roles.back(), *step));
    if (roles.back().empty()) return {};
  }
  const auto is_conv = [](const Node* step) { return step->op.as<ops::Conv>() != nullptr; };
  const auto first_conv = std::ranges::find_if(spread.steps, is_conv);
  if (roles.back() != roles[0] || first_conv == spread.steps.end()) return {};

  Wire x = spread.source;
  Graph& graph = x.graph();
  for (std::size_t at = 0; at < spread.steps.size(); ++at) {
    const Node& step = *spread.steps[at];
    graph.set_origin(step.origin);
    if (&step == *first_conv) x = padded(x, roles[at], less(spread.paddings, crops));
    if (!is_conv(&step)) {
      x = emit(step.op, {x});
      continue;
    }
    ops::Conv conv{{}, step.op.as<ops::Conv>()->groups};
    for (std::size_t axis = 1; axis + 1 < roles[at].size(); ++axis) {
      conv.window.dilations.push_back(block_of(spread, roles[at][axis]));
    }
    x = emit(conv, {x, Wire(graph, step.inputs[1])});
  }
  return x;
}

}  // namespace

void follow_spread(const Call& call, Items& outputs) {
  const std::string& op = call.node.op;
  // Without a rank, nothing has checked that the later steps suit the source.
  if (op == "SpaceToBatchND" && outputs[0].wire.shape().is_ranked()) {
    outputs[0].spread = std::make_shared<Spread>(Spread{call[0], call.known(1, "blocks"), call[2]});
    return;
  }
  if (outputs.size() != 1 || !outputs[0].wire || call.size() == 0 || !call.item(0).spread) return;
  Spread spread = *call.item(0).spread;
  if (op == "BatchToSpaceND") {
    if (call.known(1, "blocks") != spread.blocks) return;
    if (const Wire result = dilated(spread, call[2])) outputs[0].wire = result;
    return;
  }
  const auto earlier = std::ssize(spread.steps);
  for (Value value = outputs[0].wire.value(); value != call[0].value();) {
    const Node* step = call.frame.graph.producer(value);
    if (step == nullptr || step->inputs.empty() || spread.steps.size() == most_steps) return;
    spread.steps.insert(spread.steps.begin() + earlier, step);
    value = step->inputs[0];
  }
  outputs[0].spread = std::make_shared<Spread>(std::move(spread));
}

}  // namespace netlift::tensorflow
