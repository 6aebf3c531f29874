#include "ops/reduce.h"

#include "backends/cpu/kernels/along_axis.h"
#include "backends/cpu/steps/axis_runs.h"

namespace netlift::cpu {
namespace {

struct ReduceAxis {
  void run(const Buffers& buffers) const {
    const std::int64_t cycles = 16 + (shape.inner == 1 ? shape.length / 4 : shape.length * 4);
    buffers.pool.split(kernels::bundle_count(shape), cycles, [&](kernels::Range bundles) {
      kernels::reduce(reduction, shape, buffers(input), buffers(output), bundles);
    });
  }

  kernels::Reduction reduction;
  AxisSplit shape;
  Value input;
  Value output;
};

std::optional<std::pair<kernels::Reduction, Kernel>> kernel_for(ops::Reduce::Kind kind) {
  switch (kind) {
    case ops::Reduce::Kind::sum: return {{kernels::Reduction::sum, Kernel::sum}};
    case ops::Reduce::Kind::mean: return {{kernels::Reduction::mean, Kernel::mean}};
    case ops::Reduce::Kind::min: return {{kernels::Reduction::min, Kernel::min}};
    case ops::Reduce::Kind::max: return {{kernels::Reduction::max, Kernel::max}};
    default: return std::nullopt;
  }
}

std::optional<Launch> launch_reduce(kernels::Reduction reduction, const Step& step,
                                    const Shapes& shapes, const kernels::Target& /*target*/) {
  AxisRuns runs(shapes[step.input()], step.node().op.as<ops::Reduce>()->axes);
  AxisSplit shape{};
  shape.inner = runs.take_others();
  shape.length = runs.take_chosen();
  shape.outer = runs.take_others();
  if (runs.axes_left() > 0) return std::nullopt;
  Launch launch(ReduceAxis{reduction, shape, step.input(), step.output()});
  launch.sizes = {
      {Extent::outer, shape.outer}, {Extent::length, shape.length}, {Extent::inner, shape.inner}};
  return launch;
}

}  // namespace

std::optional<Step> lower_reduce(const Lowering& /*lowering*/, const Node& node) {
  const auto* op = node.op.as<ops::Reduce>();
  const auto kernel = op != nullptr ? kernel_for(op->kind) : std::nullopt;
  if (!kernel) return std::nullopt;
  return Step(kernel->second, node, std::bind_front(launch_reduce, kernel->first));
}

}  // namespace netlift::cpu
