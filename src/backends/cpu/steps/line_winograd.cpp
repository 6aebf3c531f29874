#include "backends/cpu/kernels/line_winograd.h"

#include "backends/cpu/steps/products.h"
#include "backends/cpu/steps/sliding.h"
#include "ops/conv.h"

namespace netlift::cpu {
namespace {

struct ConvolveLines {
  void run(const Buffers& buffers) const {
    kernels::convolve(winograd, tensors.operands(buffers), zeros.values<float>().data(),
                      buffers.scratch, buffers.pool);
  }

  kernels::LineWinograd winograd;
  ProductTensors tensors;
  Tensor zeros;
};

// It declines short lines. The segment is then specialised for them, and convolves them directly.
std::optional<Launch> launch_line_winograd(int axis, const Step& step, const Shapes& shapes,
                                           const kernels::Target& target) {
  const Sizes& kernel = shapes[step.input(1)];
  const kernels::Windows windows =
      windows_over(shapes[step.input()], step.node().op.as<ops::Conv>()->window, kernel);
  const std::optional<kernels::LineWinograd> winograd =
      kernels::plan_line_winograd(windows, axis, kernel.back(), target);
  if (!winograd) return std::nullopt;
  Scratch scratch;
  scratch.reserve(winograd->scratch_size());
  Launch launch(ConvolveLines{*winograd,
                              {step, step.input(1), step.weights_layout, scratch},
                              Tensor(DType::float32, {windows.channels})});
  launch.scratch_floats = scratch.floats();
  describe_windows(launch, windows, shapes[step.input()],
                   {{Extent::filters, winograd->filters},
                    {Extent::batch, winograd->kernel.points},
                    {Extent::depth, winograd->product.depth},
                    {Extent::patches, winograd->patches()},
                    {Extent::blocks, winograd->blocking.blocks}});
  return launch;
}

}  // namespace

std::optional<Step> lower_line_winograd(const Lowering& lowering, const Node& node) {
  const auto* op = node.op.as<ops::Conv>();
  if (op == nullptr || op->groups != 1 || !lowering.constant(node.inputs[1]) ||
      !has_windows(lowering.shape(node.inputs[0])))
    return std::nullopt;
  const Sizes& sizes = lowering.constant(node.inputs[1]).shape();
  if (product(sizes) == 0) return std::nullopt;
  const std::optional<int> axis =
      kernels::line_winograd_axis(windows_at_any_size(op->window, sizes), sizes.back());
  if (!axis) return std::nullopt;

  Step step(Kernel::line_winograd_conv, node, std::bind_front(launch_line_winograd, *axis));
  set_weights(lowering, step, node.inputs[1], [](const Sizes& kernel) -> kernels::MatrixLayout {
    const std::int64_t channels = kernel[kernel.size() - 2];
    const std::int64_t filters = kernel.back();
    const kernels::LineKernel line(product(kernel) / channels / filters);
    const std::int64_t depth = line.pieces * channels;
    return {.count = line.points,
            .depth = depth,
            .columns = filters,
            .row_stride = filters,
            .matrix_stride = depth * filters,
            .is_winograd = true,
            .winograd_taps = line.taps};
  });
  fuse_epilogue(lowering, step);
  return step;
}

}  // namespace netlift::cpu
