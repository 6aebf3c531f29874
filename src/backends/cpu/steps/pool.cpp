#include "ops/pool.h"

#include "backends/cpu/kernels/pooling.h"
#include "runtime/steps/sliding.h"

namespace netlift::runtime {
namespace {

struct PoolLines {
  void run(const Frame& frame) const {
    const std::int64_t cycles = windows.axes[2].output * (32 + windows.channels);
    frame.pool.split(windows.lines(), cycles,
                     [&](kernels::Range lines) { run_slices(frame, lines); });
  }
  void run_slices(const Frame& frame, kernels::Range lines) const {
    kernels::pool_lines(pooling, windows, frame(input), frame(output), lines);
  }

  kernels::Pooling pooling;
  kernels::Windows windows;
  Value input;
  Value output;
};

kernels::Pooling pooling_of(const ops::Pool& op) {
  using enum kernels::Pooling;
  if (op.kind == ops::Pool::Kind::average) return op.counts_padding ? mean_with_padding : mean;
  if (!op.skips_nan) return max;
  return op.counts_padding ? max_of_numbers_with_padding : max_of_numbers;
}

}  // namespace

std::optional<Step> lower_pool(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Pool>();
  if (op == nullptr) return std::nullopt;
  const auto windows = windows_over(lowering.sizes(node.inputs[0]), op->window, op->size);
  if (!windows) return std::nullopt;

  const bool is_max = op->kind == ops::Pool::Kind::max;
  Step step = sliding_step(is_max ? "max pool" : "mean pool", node, *windows,
                           static_cast<int>(op->size.size()));
  step.slicing = by_lines(*windows, node.inputs[0]);
  step.implement(PoolLines{pooling_of(*op), *windows, step.read(node.inputs[0]), node.outputs[0]});
  return step;
}

}  // namespace netlift::runtime
