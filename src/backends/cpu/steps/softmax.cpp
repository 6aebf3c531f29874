#include "ops/softmax.h"

#include "backends/cpu/kernels/along_axis.h"
#include "backends/cpu/steps/lowering.h"

namespace netlift::cpu {
namespace {

struct SoftmaxAxis {
  void run(const Buffers& buffers) const {
    const std::int64_t cycles = 100 + shape.length * (shape.inner == 1 ? 1 : 16);
    buffers.pool.split(kernels::bundle_count(shape), cycles,
                       [&](kernels::Range bundles) { run_slices(buffers, bundles); });
  }
  void run_slices(const Buffers& buffers, kernels::Range bundles) const {
    kernels::softmax(is_log, shape, buffers(input), buffers(output), bundles);
  }

  bool is_log;
  AxisSplit shape;
  Value input;
  Value output;
};

std::optional<Launch> launch_softmax(const Step& step, const Shapes& shapes,
                                     const kernels::Target& /*target*/) {
  const auto& op = *step.node().op.as<ops::Softmax>();
  const Sizes& sizes = shapes[step.input()];
  const AxisSplit shape = split_at(sizes, resolve_axis(op.axis, static_cast<int>(sizes.size())));
  Launch launch(SoftmaxAxis{op.log, shape, step.input(), step.output()});
  launch.sizes = {
      {Extent::outer, shape.outer}, {Extent::length, shape.length}, {Extent::inner, shape.inner}};
  if (shape.inner == 1) launch.slicing = {shape.outer, 1, {{step.input(), shape.length}}};
  return launch;
}

}  // namespace

std::optional<Step> lower_softmax(const Lowering& /*lowering*/, const Node& node) {
  const auto* op = node.op.as<ops::Softmax>();
  if (op == nullptr) return std::nullopt;
  return Step(op->log ? Kernel::log_softmax : Kernel::softmax, node, launch_softmax);
}

}  // namespace netlift::cpu
