#include "ops/normalize.h"

#include "backends/cpu/kernels/normalization.h"
#include "backends/cpu/steps/axis_runs.h"

namespace netlift::cpu {
namespace {

struct NormalizeGroups {
  kernels::NormalizationOperands operands(const Buffers& buffers, std::int64_t first) const {
    return {buffers(step.input()) + first, step.scale_values.data(), step.bias_values.data(),
            buffers(step.output()) + first};
  }
  void run(const Buffers& buffers) const {
    kernels::normalize(shape, operands(buffers, 0), buffers.scratch, buffers.pool);
  }
  void run_slices(const Buffers& buffers, kernels::Range rows) const {
    kernels::Normalization part = shape;
    part.outer = rows.size();
    kernels::normalize(part, operands(buffers, rows.begin * shape.width), nullptr, buffers.pool);
  }

  const Step& step;
  kernels::Normalization shape;
};

// How the kernel sees an input, and how many of its last axes a scale or an offset may vary along.
struct Arrangement {
  kernels::Normalization shape;
  int channel_axes;
};

std::optional<Arrangement> arrangement_of(const ops::Normalize& op, const Sizes& sizes) {
  AxisRuns runs(sizes, op.axes);
  const int rank = runs.axes_left();
  kernels::Normalization shape{.epsilon = static_cast<float>(op.epsilon), .centers = op.centers};
  shape.width = runs.take_chosen();
  const int width_axes = rank - runs.axes_left();
  shape.groups = runs.take_others();
  const int group_axes = rank - runs.axes_left();
  shape.rows = runs.take_chosen();
  shape.outer = runs.take_others();
  if (runs.axes_left() > 0) return std::nullopt;
  if (shape.rows > 1) return {{shape, group_axes}};
  shape.outer = std::exchange(shape.groups, 1);
  return {{shape, width_axes}};
}

std::optional<Launch> launch_normalize(const Step& step, const Shapes& shapes,
                                       const kernels::Target& /*target*/) {
  const auto arrangement =
      arrangement_of(*step.node().op.as<ops::Normalize>(), shapes[step.input()]);
  if (!arrangement) return std::nullopt;
  const kernels::Normalization& shape = arrangement->shape;
  // A free size that turns out to be 1 can give the kernel other channels than were fused for.
  if ((step.scale || step.bias) && shape.columns() != product(step.channel_sizes))
    return std::nullopt;
  Launch launch(NormalizeGroups{step, shape});
  launch.scratch_floats = shape.scratch_size();
  launch.sizes = {{Extent::outer, shape.outer},
                  {Extent::rows, shape.rows},
                  {Extent::groups, shape.groups},
                  {Extent::width, shape.width}};
  if (shape.rows == 1) launch.slicing = {shape.outer, 1, {{step.input(), shape.width}}};
  return launch;
}

}  // namespace

std::optional<Step> lower_normalize(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Normalize>();
  if (op == nullptr) return std::nullopt;
  Step step(Kernel::normalize, node, launch_normalize);
  // All that matters about a free size here is that it is not 1.
  Sizes sizes;
  for (const Dim& dim : lowering.shape(node.inputs[0]).dims()) sizes.push_back(dim == 1 ? 1 : 2);
  if (const auto arrangement = arrangement_of(*op, sizes)) {
    lowering.fuse_scale(step, arrangement->channel_axes);
    lowering.fuse_bias(step, arrangement->channel_axes);
  }
  return step;
}

}  // namespace netlift::cpu
