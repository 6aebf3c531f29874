#include "backends/cpu/kernels/depthwise.h"

#include "backends/cpu/kernels/transpose.h"
#include "ops/conv.h"
#include "runtime/steps/fusion.h"
#include "runtime/steps/sliding.h"

namespace netlift::runtime {
namespace {

struct ConvolveDepthwise {
  void bind(WeightStore& store) {
    bias.bind(store);
    zeros = Tensor(DType::float32, {windows.channels});
  }

  void run(const Frame& frame) const {
    if (repetition) kernels::rearrange(*repetition, frame(input), frame.scratch, frame.pool);
    const std::int64_t cycles = windows.axes[2].output * windows.channels * windows.taps() / 8;
    frame.pool.split(windows.lines(), cycles,
                     [&](kernels::Range lines) { run_slices(frame, lines); });
  }

  void run_slices(const Frame& frame, kernels::Range lines) const {
    kernels::convolve_depthwise(windows,
                                {.input = repetition ? frame.scratch : frame(input),
                                 .ring = frame.ring(input),
                                 .weights = frame(weights),
                                 .bias = bias.data(),
                                 .zeros = zeros.values<float>().data(),
                                 .output = frame(output),
                                 .activation = activation},
                                lines);
  }

  kernels::Windows windows;
  // With several filters for a channel, the input is first copied with each channel that often.
  std::optional<kernels::PlaneWalk> repetition;
  Value input;
  Value weights;
  ChannelConstant bias;
  Activation activation;
  Value output;
  Tensor zeros;
};

}  // namespace

std::optional<Step> lower_depthwise(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Conv>();
  if (op == nullptr || op->groups == 1) return std::nullopt;
  const Sizes input = lowering.sizes(node.inputs[0]);
  const Sizes kernel = lowering.sizes(node.inputs[1]);
  std::optional<kernels::Windows> windows = windows_over(input, op->window, kernel);
  if (op->groups != input.back() || !windows || windows->taps() > kernels::most_depthwise_taps) {
    return std::nullopt;
  }
  const std::int64_t multiplier = kernel.back() / op->groups;
  windows->channels = kernel.back();

  Step step = sliding_step("depthwise", node, *windows, static_cast<int>(input.size()) - 2);
  step.flushes_denormals = lowering.may_flush_denormals();
  step.sizes.push_back({"multiplier", multiplier});
  std::optional<kernels::PlaneWalk> repetition;
  if (multiplier > 1) {
    step.reserve(checked_multiply(product(input), multiplier));
    repetition = kernels::plan_rearranging(Sizes{product(input), multiplier}, Sizes{1, 0});
  } else {
    step.slicing = by_lines(*windows, node.inputs[0]);
    if (step.slicing) step.slicing->reaches[0].takes_ring = true;
  }
  step.implement(ConvolveDepthwise{.windows = *windows,
                                   .repetition = repetition,
                                   .input = step.read(node.inputs[0]),
                                   .weights = step.read(node.inputs[1]),
                                   .bias = fuse_bias(lowering, step),
                                   .activation = fuse_activation(lowering, step),
                                   .output = step.outputs()[0]});
  return step;
}

}  // namespace netlift::runtime
