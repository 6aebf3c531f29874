#include "backends/cpu/kernels/depthwise.h"

#include "backends/cpu/kernels/transpose.h"
#include "backends/cpu/steps/sliding.h"
#include "ops/conv.h"

namespace netlift::cpu {
namespace {

struct ConvolveDepthwise {
  void run(const Buffers& buffers) const {
    if (repetition)
      kernels::rearrange(*repetition, buffers(step.input()), buffers.scratch, buffers.pool);
    const std::int64_t cycles = windows.axes[2].output * windows.channels * windows.taps() / 8;
    buffers.pool.split(windows.lines(), cycles,
                       [&](kernels::Range lines) { run_slices(buffers, lines); });
  }

  void run_slices(const Buffers& buffers, kernels::Range lines) const {
    kernels::convolve_depthwise(windows,
                                {.input = repetition ? buffers.scratch : buffers(step.input()),
                                 .ring = buffers.ring(step.input()),
                                 .weights = buffers(step.input(1)),
                                 .bias = step.bias_values.data(),
                                 .zeros = zeros.values<float>().data(),
                                 .output = buffers(step.output()),
                                 .activation = step.activation},
                                lines);
  }

  const Step& step;
  kernels::Windows windows;
  // With several filters for a channel, the input is first copied with each channel that often.
  std::optional<kernels::PlaneWalk> repetition;
  Tensor zeros;
};

std::optional<Launch> launch_depthwise(const Step& step, const Shapes& shapes,
                                       const kernels::Target& /*target*/) {
  const auto& op = *step.node().op.as<ops::Conv>();
  const Sizes& kernel = shapes[step.input(1)];
  kernels::Windows windows = windows_over(shapes[step.input()], op.window, kernel);
  windows.channels = kernel.back();
  const std::int64_t multiplier = kernel.back() / op.groups;
  const std::int64_t inputs = shapes.size(step.input());

  Scratch scratch;
  std::optional<kernels::PlaneWalk> repetition;
  if (multiplier > 1) {
    scratch.reserve(checked_multiply(inputs, multiplier));
    repetition = kernels::plan_rearranging(Sizes{inputs, multiplier}, Sizes{1, 0});
  }
  Launch launch(
      ConvolveDepthwise{step, windows, repetition, Tensor(DType::float32, {windows.channels})});
  launch.scratch_floats = scratch.floats();
  if (!repetition) launch.slicing = by_lines(windows, step.input());
  if (launch.slicing) launch.slicing->reaches[0].takes_ring = true;
  describe_windows(launch, windows, shapes[step.input()], {{Extent::multiplier, multiplier}});
  return launch;
}

}  // namespace

std::optional<Step> lower_depthwise(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Conv>();
  if (op == nullptr || op->groups == 1) return std::nullopt;
  // It is [size..., channels in a group, filters].
  const Shape& kernel = lowering.shape(node.inputs[1]);
  if (!kernel.is_fixed() || kernel[-2] != 1 || !has_windows(kernel) ||
      kernel.part(0, kernel.rank() - 2).size().number() > kernels::most_depthwise_taps) {
    return std::nullopt;
  }
  Step step(Kernel::depthwise, node, launch_depthwise);
  step.inputs.push_back(node.inputs[1]);
  step.flushes_denormals = lowering.may_flush_denormals();
  lowering.fuse_bias(step);
  lowering.fuse_activation(step);
  return step;
}

}  // namespace netlift::cpu
