#include "ops/softmax.h"

#include "backends/cpu/kernels/along_axis.h"
#include "runtime/lowering.h"

namespace netlift::runtime {
namespace {

struct SoftmaxAxis {
  void run(const Frame& frame) const {
    const std::int64_t cycles = 100 + shape.length * (shape.inner == 1 ? 1 : 16);
    frame.pool.split(kernels::bundle_count(shape), cycles,
                     [&](kernels::Range bundles) { run_slices(frame, bundles); });
  }
  void run_slices(const Frame& frame, kernels::Range bundles) const {
    kernels::softmax(is_log, shape, frame(input), frame(output), bundles);
  }

  bool is_log;
  AxisSplit shape;
  Value input;
  Value output;
};

}  // namespace

std::optional<Step> lower_softmax(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Softmax>();
  if (op == nullptr) return std::nullopt;
  const Sizes sizes = lowering.sizes(node.inputs[0]);
  const AxisSplit shape = split_at(sizes, resolve_axis(op->axis, static_cast<int>(sizes.size())));
  Step step{.kernel = op->log ? "log softmax" : "softmax",
            .sizes = {{"outer", shape.outer}, {"length", shape.length}, {"inner", shape.inner}},
            .nodes = {&node}};
  if (shape.inner == 1) step.slicing = {shape.outer, 1, {{node.inputs[0], shape.length}}};
  step.implement(SoftmaxAxis{op->log, shape, step.read(node.inputs[0]), node.outputs[0]});
  return step;
}

}  // namespace netlift::runtime
