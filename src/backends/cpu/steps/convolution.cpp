#include "backends/cpu/kernels/convolution.h"

#include "backends/cpu/steps/products.h"
#include "backends/cpu/steps/sliding.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"

namespace netlift::cpu {
namespace {

struct Convolve {
  void run(const Buffers& buffers) const {
    tensors.pack(buffers);
    kernels::convolve(convolution, tensors.operands(buffers), buffers.scratch + scratch,
                      buffers.pool);
  }
  void prepare(const Buffers& buffers) const {
    tensors.pack(buffers);
    kernels::pad_image(convolution, tensors.operands(buffers).input, buffers.scratch + scratch,
                       buffers.pool);
  }
  void run_slices(const Buffers& buffers, kernels::Range pixels) const {
    kernels::ProductOperands operands = tensors.operands(buffers);
    if (convolution.scratch_size != 0) operands.input = buffers.scratch + scratch;
    kernels::multiply_rows(convolution.products[0], operands, pixels);
  }

  kernels::Convolution convolution;
  std::int64_t scratch;
  ProductTensors tensors;
};

bool is_pointwise(const kernels::Windows& windows) {
  return std::ranges::all_of(windows.axes, [](const WindowGeometry& geometry) {
    return geometry.kernel == 1 && geometry.stride == 1 && geometry.before == 0 &&
           geometry.output == geometry.input;
  });
}

std::optional<kernels::Convolution> plan_convolution(const Step& step, const Shapes& shapes,
                                                     const kernels::Target& target) {
  const Sizes& input = shapes[step.input(0)];
  const Sizes& kernel = shapes[step.input(1)];
  if (const auto* op = step.node().op.as<ops::Conv>()) {
    return kernels::plan_convolution(windows_over(input, op->window, kernel), kernel.back(),
                                     op->groups, target);
  }
  const auto& op = *step.node().op.as<ops::ConvTranspose>();
  const Sizes& output = shapes[step.node().outputs[0]];
  const kernels::Windows windows = windows_over(input, [&](int axis) {
    WindowGeometry geometry = op.geometry(axis, input[axis + 1], kernel[axis], output[axis + 1]);
    std::swap(geometry.input, geometry.output);
    return geometry;
  });
  return kernels::plan_transposed_convolution(windows, kernel.back(), op.groups, target);
}

std::optional<Launch> launch_convolution(const Step& step, const Shapes& shapes,
                                         const kernels::Target& target) {
  const std::optional<kernels::Convolution> convolution = plan_convolution(step, shapes, target);
  if (!convolution) return std::nullopt;
  const kernels::MatrixLayout& layout = convolution->weights;
  Scratch scratch;
  Launch launch(Convolve{*convolution,
                         scratch.reserve(convolution->scratch_size),
                         {step, step.input(1), layout, scratch}});
  launch.scratch_floats = scratch.floats();
  if (convolution->products.size() == 1 && layout.count == 1) {
    launch.slicing = by_rows(step, convolution->products[0],
                             is_pointwise(convolution->windows) ? layout.depth : 0);
  }

  std::int64_t multiplied = 0;
  std::int64_t runs = 0;
  for (const kernels::Product& product : convolution->products) {
    for (const kernels::Product::Run& run : product.runs) multiplied += run.length;
    runs += std::ssize(product.runs);
  }
  const std::int64_t phases = std::ssize(convolution->products);
  describe_windows(launch, convolution->windows, shapes[step.input()],
                   {{Extent::groups, layout.count},
                    {Extent::filters, layout.count * layout.columns},
                    {Extent::depth, multiplied / phases},
                    {Extent::runs, runs / phases},
                    {Extent::copied, convolution->scratch_size}});
  return launch;
}

}  // namespace

std::optional<Step> lower_convolution(const Lowering& lowering, const Node& node) {
  const auto* forward = node.op.as<ops::Conv>();
  const auto* transposed = node.op.as<ops::ConvTranspose>();
  if ((forward == nullptr && transposed == nullptr) || !has_windows(lowering.shape(node.inputs[0])))
    return std::nullopt;
  const std::int64_t groups = forward != nullptr ? forward->groups : transposed->groups;
  Step step(forward != nullptr ? Kernel::conv : Kernel::transposed_conv, node, launch_convolution);
  set_weights(lowering, step, node.inputs[1], [&](const Sizes& kernel) {
    return kernels::convolution_layout(product(kernel) / kernel.back(), kernel.back(), groups);
  });
  fuse_epilogue(lowering, step);
  return step;
}

}  // namespace netlift::cpu
