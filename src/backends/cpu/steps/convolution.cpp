#include "backends/cpu/kernels/convolution.h"

#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "runtime/steps/products.h"
#include "runtime/steps/sliding.h"

namespace netlift::runtime {
namespace {

struct Convolve {
  void bind(WeightStore& store) { tensors.bind(store); }
  void run(const Frame& frame) const {
    tensors.pack(frame);
    kernels::convolve(convolution, tensors.operands(frame), frame.scratch + scratch, frame.pool);
  }
  void prepare(const Frame& frame) const {
    tensors.pack(frame);
    kernels::pad_image(convolution, tensors.operands(frame).input, frame.scratch + scratch,
                       frame.pool);
  }
  void run_slices(const Frame& frame, kernels::Range pixels) const {
    kernels::ProductOperands operands = tensors.operands(frame);
    if (convolution.scratch_size != 0) operands.input = frame.scratch + scratch;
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

std::optional<kernels::Convolution> plan_forward(const Lowering& lowering, const Node& node,
                                                 const ops::Conv& op) {
  const Sizes kernel = lowering.sizes(node.inputs[1]);
  const auto windows = windows_over(lowering.sizes(node.inputs[0]), op.window, kernel);
  if (!windows) return std::nullopt;
  return kernels::plan_convolution(*windows, kernel.back(), op.groups, lowering.target());
}

std::optional<kernels::Convolution> plan_transposed(const Lowering& lowering, const Node& node,
                                                    const ops::ConvTranspose& op) {
  const Sizes input = lowering.sizes(node.inputs[0]);
  const Sizes kernel = lowering.sizes(node.inputs[1]);
  const Sizes output = lowering.sizes(node.outputs[0]);
  const auto windows = windows_over(input, [&](int axis) {
    WindowGeometry geometry = op.geometry(axis, input[axis + 1], kernel[axis], output[axis + 1]);
    std::swap(geometry.input, geometry.output);
    return geometry;
  });
  if (!windows) return std::nullopt;
  return kernels::plan_transposed_convolution(*windows, kernel.back(), op.groups,
                                              lowering.target());
}

}  // namespace

std::optional<Step> lower_convolution(const Lowering& lowering, const Node& node) {
  std::optional<kernels::Convolution> convolution;
  const auto* transposed = node.op.as<ops::ConvTranspose>();
  if (transposed != nullptr) convolution = plan_transposed(lowering, node, *transposed);
  if (const auto* op = node.op.as<ops::Conv>()) convolution = plan_forward(lowering, node, *op);
  if (!convolution) return std::nullopt;

  const kernels::MatrixLayout layout = convolution->weights;
  Step step = sliding_step(transposed != nullptr ? "transposed conv" : "conv", node,
                           convolution->windows, lowering.graph().shape(node.inputs[0]).rank() - 2);
  step.sizes.push_back({"groups", layout.count});
  step.sizes.push_back({"filters", layout.count * layout.columns});
  std::int64_t multiplied = 0;
  std::int64_t runs = 0;
  for (const kernels::Product& product : convolution->products) {
    for (const kernels::Product::Run& run : product.runs) multiplied += run.length;
    runs += std::ssize(product.runs);
  }
  const std::int64_t phases = std::ssize(convolution->products);
  step.sizes.insert(step.sizes.end(), {{"depth", multiplied / phases},
                                       {"runs", runs / phases},
                                       {"copied", convolution->scratch_size}});
  const std::int64_t scratch = step.reserve(convolution->scratch_size);
  const ProductTensors tensors(lowering, step, layout);
  if (convolution->products.size() == 1 && layout.count == 1) {
    step.slicing = tensors.by_rows(convolution->products[0],
                                   is_pointwise(convolution->windows) ? layout.depth : 0);
  }
  step.implement(Convolve{std::move(*convolution), scratch, tensors});
  return step;
}

}  // namespace netlift::runtime
