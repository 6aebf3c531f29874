#include "ops/normalize.h"

#include "backends/cpu/kernels/normalization.h"
#include "runtime/steps/axis_runs.h"
#include "runtime/steps/fusion.h"

namespace netlift::runtime {
namespace {

struct NormalizeGroups {
  void bind(WeightStore& store) {
    scale.bind(store);
    offset.bind(store);
  }
  void run(const Frame& frame) const {
    kernels::normalize(shape, {frame(input), scale.data(), offset.data(), frame(output)},
                       frame.scratch, frame.pool);
  }
  void run_slices(const Frame& frame, kernels::Range rows) const {
    kernels::Normalization part = shape;
    part.outer = rows.size();
    const std::int64_t first = rows.begin * shape.width;
    kernels::normalize(part,
                       {frame(input) + first, scale.data(), offset.data(), frame(output) + first},
                       nullptr, frame.pool);
  }

  kernels::Normalization shape;
  Value input;
  ChannelConstant scale;
  ChannelConstant offset;
  Value output;
};

}  // namespace

std::optional<Step> lower_normalize(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Normalize>();
  if (op == nullptr) return std::nullopt;
  AxisRuns runs(lowering.sizes(node.inputs[0]), op->axes);
  const int rank = runs.axes_left();
  kernels::Normalization shape{.epsilon = static_cast<float>(op->epsilon), .centers = op->centers};
  shape.width = runs.take_chosen();
  const int width_axes = rank - runs.axes_left();
  shape.groups = runs.take_others();
  int column_axes = rank - runs.axes_left();
  shape.rows = runs.take_chosen();
  shape.outer = runs.take_others();
  if (runs.axes_left() > 0) return std::nullopt;
  if (shape.rows == 1) {
    shape.outer = std::exchange(shape.groups, 1);
    column_axes = width_axes;
  }

  Step step{.kernel = "normalize",
            .sizes = {{"outer", shape.outer},
                      {"rows", shape.rows},
                      {"groups", shape.groups},
                      {"width", shape.width}},
            .nodes = {&node}};
  step.reserve(shape.scratch_size());
  if (shape.rows == 1) step.slicing = {shape.outer, 1, {{node.inputs[0], shape.width}}};
  step.implement(NormalizeGroups{.shape = shape,
                                 .input = step.read(node.inputs[0]),
                                 .scale = fuse_scale(lowering, step, column_axes),
                                 .offset = fuse_bias(lowering, step, column_axes),
                                 .output = step.outputs()[0]});
  return step;
}

}  // namespace netlift::runtime
