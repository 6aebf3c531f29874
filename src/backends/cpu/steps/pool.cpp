#include "ops/pool.h"

#include "backends/cpu/kernels/pooling.h"
#include "backends/cpu/steps/sliding.h"

namespace netlift::cpu {
namespace {

struct PoolLines {
  void run(const Buffers& buffers) const {
    const std::int64_t cycles = windows.axes[2].output * (32 + windows.channels);
    buffers.pool.split(windows.lines(), cycles,
                       [&](kernels::Range lines) { run_slices(buffers, lines); });
  }
  void run_slices(const Buffers& buffers, kernels::Range lines) const {
    kernels::pool_lines(pooling, windows, buffers(input), buffers(output), lines);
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

std::optional<Launch> launch_pool(const Step& step, const Shapes& shapes,
                                  const kernels::Target& /*target*/) {
  const auto& op = *step.node().op.as<ops::Pool>();
  const kernels::Windows windows = windows_over(shapes[step.input()], op.window, op.size);
  Launch launch(PoolLines{pooling_of(op), windows, step.input(), step.output()});
  describe_windows(launch, windows, shapes[step.input()]);
  launch.slicing = by_lines(windows, step.input());
  return launch;
}

}  // namespace

std::optional<Step> lower_pool(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Pool>();
  if (op == nullptr || !has_windows(lowering.shape(node.inputs[0]))) return std::nullopt;
  return Step(op->kind == ops::Pool::Kind::max ? Kernel::max_pool : Kernel::mean_pool, node,
              launch_pool);
}

}  // namespace netlift::cpu
