#include "backends/cpu/kernels/winograd.h"

#include <algorithm>

#include "base/fail.h"
#include "ops/conv.h"
#include "runtime/steps/products.h"
#include "runtime/steps/sliding.h"

namespace netlift::runtime {
namespace {

struct ConvolveByPatches {
  void bind(WeightStore& store) {
    tensors.bind(store);
    zeros = Tensor(DType::float32, {winograd.windows.channels});
  }
  void run(const Frame& frame) const {
    kernels::convolve(winograd, tensors.operands(frame), zeros.values<float>().data(),
                      frame.scratch, frame.pool);
  }

  kernels::Winograd winograd;
  ProductTensors tensors;
  Tensor zeros;
};

// What to expect of a free size. Networks halve their images where they double the channels.
kernels::Windows at_typical_size(kernels::Windows windows) {
  for (const int axis : {1, 2}) {
    windows.axes[axis].output = std::max<std::int64_t>(8, 4096 / windows.channels);
  }
  return windows;
}

}  // namespace

std::optional<Step> lower_winograd(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Conv>();
  if (op == nullptr || op->groups != 1 || !lowering.constant(node.inputs[1])) return std::nullopt;
  const Sizes kernel = lowering.sizes(node.inputs[1]);
  const auto windows = windows_over(lowering.sizes(node.inputs[0]), op->window, kernel);
  if (kernel.size() != 4 || !windows) return std::nullopt;
  const std::int64_t filters = kernel.back();
  const int side = kernels::choose_winograd_side(
      lowering.sizing() == Sizing::free ? at_typical_size(*windows) : *windows, filters,
      lowering.target());
  if (side == 0) return std::nullopt;

  kernels::Winograd winograd = kernels::plan_winograd(*windows, filters, side, lowering.target());
  Step step = sliding_step("winograd conv", node, *windows, 2);
  step.sizes.insert(step.sizes.end(), {{"filters", filters},
                                       {"side", side},
                                       {"patches", winograd.patches()},
                                       {"blocks", winograd.blocks}});
  step.reserve(winograd.scratch_size());
  const kernels::MatrixLayout layout{.count = winograd.points(),
                                     .depth = windows->channels,
                                     .columns = filters,
                                     .row_stride = filters,
                                     .is_winograd = true};
  step.implement(ConvolveByPatches{std::move(winograd), ProductTensors(lowering, step, layout)});
  return step;
}

}  // namespace netlift::runtime
