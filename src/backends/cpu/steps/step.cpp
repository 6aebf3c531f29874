#include "backends/cpu/steps/step.h"

#include <algorithm>

namespace netlift::cpu {

void Step::bind(runtime::WeightStore& store, Precision precision) {
  if (weights) packed_weights = packed_matrices(store, weights, weights_layout, precision);
  if (scale) scale_values = ChannelValues(plain_values(store, scale), channel_sizes);
  if (bias) bias_values = ChannelValues(plain_values(store, bias), channel_sizes);
}

Step checking_step(Kernel kernel, const Node& node, std::function<Step::Sizer> sizer) {
  Step step(kernel, node, std::move(sizer));
  step.takes_empty_inputs = true;
  step.checks_inputs = true;
  step.inputs = node.inputs;
  std::erase(step.inputs, Value());
  return step;
}

bool can_run_in_bands(const Shapes& shapes, Value output, std::int64_t slices) {
  constexpr std::int64_t fewest_slices = 16;
  return element_bytes(shapes, output) == sizeof(float) && slices >= fewest_slices;
}

std::int64_t parts_to_share(std::int64_t count, std::int64_t cycles,
                            const kernels::Target& target) {
  return std::clamp<std::int64_t>(count * cycles / kernels::ThreadPool::least_shared_cycles, 1,
                                  std::min<std::int64_t>(count, target.threads));
}

bool gives_nothing(const Step& step, const Shapes& shapes) {
  return !step.checks_inputs && std::ranges::all_of(step.outputs(), [&](Value output) {
    return shapes.size(output) == 0;
  });
}

std::optional<Launch> launch_of(const Step& step, const Shapes& shapes,
                                const kernels::Target& target) {
  const auto is_empty = [&](Value value) { return value && shapes.size(value) == 0; };
  if (!step.takes_empty_inputs && (std::ranges::any_of(step.inputs, is_empty) ||
                                   std::ranges::any_of(step.node().inputs, is_empty))) {
    return std::nullopt;
  }
  // An addition may turn out to broadcast, which no product's kernel can do.
  const std::int64_t size = shapes.size(step.output());
  if ((step.scale || step.bias || step.residual) && shapes.size(step.node().outputs[0]) != size) {
    return std::nullopt;
  }
  if (step.residual && shapes.size(step.residual) != size) return std::nullopt;
  return step.launch_for(step, shapes, target);
}

runtime::Description describe(const Step& step, const Launch& launch) {
  runtime::Description description{.kernel = launch.view ? Kernel::view : step.kernel,
                                   .window = launch.window,
                                   .functions = {step.functions.begin(), step.functions.end()},
                                   .sizes = launch.sizes};
  if (step.kernel == Kernel::reference) description.op = step.node().op.name();
  return description;
}

}  // namespace netlift::cpu
