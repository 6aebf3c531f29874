#include "ops/reduce.h"

#include "backends/cpu/kernels/along_axis.h"
#include "runtime/steps/axis_runs.h"

namespace netlift::runtime {
namespace {

struct ReduceAxis {
  void run(const Frame& frame) const {
    const std::int64_t cycles = 16 + (shape.inner == 1 ? shape.length / 4 : shape.length * 4);
    frame.pool.split(kernels::bundle_count(shape), cycles, [&](kernels::Range bundles) {
      kernels::reduce(reduction, shape, frame(input), frame(output), bundles);
    });
  }

  kernels::Reduction reduction;
  AxisSplit shape;
  Value input;
  Value output;
};

std::optional<std::pair<kernels::Reduction, std::string>> kernel_for(ops::Reduce::Kind kind) {
  switch (kind) {
    case ops::Reduce::Kind::sum: return {{kernels::Reduction::sum, "sum"}};
    case ops::Reduce::Kind::mean: return {{kernels::Reduction::mean, "mean"}};
    case ops::Reduce::Kind::min: return {{kernels::Reduction::min, "min"}};
    case ops::Reduce::Kind::max: return {{kernels::Reduction::max, "max"}};
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Step> lower_reduce(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Reduce>();
  const auto kernel = op != nullptr ? kernel_for(op->kind) : std::nullopt;
  if (!kernel) return std::nullopt;
  AxisRuns runs(lowering.sizes(node.inputs[0]), op->axes);
  AxisSplit shape{};
  shape.inner = runs.take_others();
  shape.length = runs.take_chosen();
  shape.outer = runs.take_others();
  if (runs.axes_left() > 0) return std::nullopt;

  Step step{.kernel = kernel->second,
            .sizes = {{"outer", shape.outer}, {"length", shape.length}, {"inner", shape.inner}},
            .nodes = {&node}};
  step.implement(ReduceAxis{kernel->first, shape, step.read(node.inputs[0]), node.outputs[0]});
  return step;
}

}  // namespace netlift::runtime
