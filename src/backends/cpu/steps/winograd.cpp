#include "backends/cpu/kernels/winograd.h"

#include <algorithm>

#include "backends/cpu/steps/products.h"
#include "backends/cpu/steps/sliding.h"
#include "ops/conv.h"

namespace netlift::cpu {
namespace {

struct ConvolveByPatches {
  void run(const Buffers& buffers) const {
    kernels::convolve(winograd, tensors.operands(buffers), zeros.values<float>().data(),
                      buffers.scratch, buffers.pool);
  }

  kernels::Winograd winograd;
  ProductTensors tensors;
  Tensor zeros;
};

// The windows for which the choice is made. It must hold for all shapes, so that no weight is
// packed twice. A free size is guessed: networks halve their images where they double the channels.
kernels::Windows expected_windows(const Lowering& lowering, const Node& node, const Sizes& kernel) {
  const Shape& output = lowering.shape(node.outputs[0]);
  kernels::Windows windows = windows_at_any_size(node.op.as<ops::Conv>()->window, kernel);
  for (const int axis : {1, 2}) {
    const bool is_free = lowering.traits().has_free_sizes || !output[axis].is_number();
    windows.axes[axis].output =
        is_free ? std::max<std::int64_t>(8, 4096 / windows.channels) : output[axis].number();
  }
  return windows;
}

std::optional<Launch> launch_winograd(int side, const Step& step, const Shapes& shapes,
                                      const kernels::Target& target) {
  const Sizes& kernel = shapes[step.input(1)];
  const kernels::Windows windows =
      windows_over(shapes[step.input()], step.node().op.as<ops::Conv>()->window, kernel);
  const kernels::Winograd winograd = kernels::plan_winograd(windows, kernel.back(), side, target);
  Scratch scratch;
  scratch.reserve(winograd.scratch_size());
  Launch launch(ConvolveByPatches{winograd,
                                  {step, step.input(1), step.weights_layout, scratch},
                                  Tensor(DType::float32, {windows.channels})});
  launch.scratch_floats = scratch.floats();
  describe_windows(launch, windows, shapes[step.input()],
                   {{Extent::filters, winograd.filters},
                    {Extent::side, side},
                    {Extent::patches, winograd.patches()},
                    {Extent::blocks, winograd.blocking.blocks}});
  return launch;
}

}  // namespace

std::optional<Step> lower_winograd(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Conv>();
  if (op == nullptr || op->groups != 1 || !lowering.constant(node.inputs[1])) return std::nullopt;
  const Sizes& kernel = lowering.constant(node.inputs[1]).shape();
  if (kernel.size() != 4 || product(kernel) == 0) return std::nullopt;
  const int side = kernels::choose_winograd_side(expected_windows(lowering, node, kernel),
                                                 kernel.back(), lowering.target());
  if (side == 0) return std::nullopt;

  Step step(Kernel::winograd_conv, node, std::bind_front(launch_winograd, side));
  set_weights(lowering, step, node.inputs[1], [&](const Sizes& sizes) -> kernels::MatrixLayout {
    return {.count = (side + 2) * (side + 2),
            .depth = sizes[2],
            .columns = sizes[3],
            .row_stride = sizes[3],
            .is_winograd = true};
  });
  fuse_epilogue(lowering, step);
  return step;
}

}  // namespace netlift::cpu
