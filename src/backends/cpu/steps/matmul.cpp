#include "ops/matmul.h"

#include "backends/cpu/kernels/elementwise.h"
#include "backends/cpu/kernels/few_rows.h"
#include "backends/cpu/steps/products.h"
#include "ops/transpose.h"

namespace netlift::cpu {
namespace {

// Up to here it is quicker to read a right-hand side once for each row than to pack it.
constexpr std::int64_t most_unpacked_rows = 4;

struct Multiply {
  void prepare(const Buffers& buffers) const { tensors.pack(buffers); }
  void run(const Buffers& buffers) const {
    prepare(buffers);
    kernels::multiply(product, tensors.operands(buffers), buffers.pool);
  }
  void run_slices(const Buffers& buffers, kernels::Range rows) const {
    kernels::multiply_rows(product, tensors.operands(buffers), rows);
  }

  kernels::Product product;
  ProductTensors tensors;
};

// A few rows times a right-hand side that is computed in the run, such as a key/value cache.
struct MultiplyUnpacked {
  void run(const Buffers& buffers) const {
    const std::int64_t matrix_size = product.depth * product.columns;
    buffers.pool.split(
        std::ssize(product.instances), matrix_size / 4, [&](kernels::Range instances) {
          for (std::int64_t index = instances.begin; index < instances.end; ++index) {
            const kernels::Product::Instance& instance = product.instances[index];
            const float* const a = buffers(step.inputs[0]) + instance.input;
            const float* const b = buffers(step.inputs[1]) + instance.matrix * matrix_size;
            float* const output = buffers(step.output()) + instance.output;
            if (step.absorbed.empty()) {
              kernels::multiply_few_rows(
                  a, product.rows(), {b, product.depth, product.columns, product.columns}, output);
            } else {
              kernels::multiply_few_rows_by_transposed(
                  a, product.rows(), {b, product.columns, product.depth, product.depth}, output);
            }
            finish(buffers, instance.output);
          }
        });
  }

  void finish(const Buffers& buffers, std::int64_t first) const {
    float* const output = buffers(step.output()) + first;
    const std::int64_t size = product.rows() * product.columns;
    for (float* row = output; step.bias && row < output + size; row += product.columns) {
      kernels::apply(BinaryFunction::add, row, step.bias_values.data(), row, product.columns);
    }
    if (step.residual)
      kernels::apply(BinaryFunction::add, output, buffers(step.residual) + first, output, size);
    if (step.activation != Activation{}) kernels::apply(step.activation, output, output, size);
  }

  const Step& step;
  kernels::Product product;
};

std::span<const std::int64_t> batch_axes(const Sizes& sizes) {
  return std::span(sizes).first(sizes.size() - 2);
}

kernels::Product batched_product(const Sizes& a, const Sizes& b, const Sizes& output) {
  const std::int64_t rows = a[a.size() - 2];
  kernels::Product result = kernels::dense_product(rows, a.back(), b.back());
  const Extents batch = batch_axes(output);
  const Extents a_strides = broadcast_strides(batch_axes(a), batch.size());
  const Extents b_strides = broadcast_strides(batch_axes(b), batch.size());
  result.instances.clear();
  result.instances.reserve(product(batch));
  for_each_position(batch, [&](const Extents& position) {
    result.instances.push_back({.input = offset_of(position, a_strides) * rows * a.back(),
                                .matrix = offset_of(position, b_strides),
                                .output = std::ssize(result.instances) * rows * b.back()});
  });
  return result;
}

kernels::MatrixLayout layout_of(const Sizes& b) {
  const std::int64_t depth = b[b.size() - 2];
  return {.count = product(batch_axes(b)),
          .depth = depth,
          .columns = b.back(),
          .row_stride = b.back(),
          .matrix_stride = depth * b.back()};
}

Launch packed_launch(const Step& step, kernels::Product shape, kernels::MatrixLayout layout,
                     bool is_broadcast) {
  if (!step.absorbed.empty()) {
    layout.is_transposed = true;
    layout.row_stride = layout.depth;
  }
  Slicing slicing = by_rows(step, shape, is_broadcast ? 0 : layout.depth);
  Scratch scratch;
  Launch launch(
      Multiply{std::move(shape), {step, step.weights ? Value() : step.inputs[1], layout, scratch}});
  launch.scratch_floats = scratch.floats();
  launch.slicing = std::move(slicing);
  return launch;
}

std::optional<Launch> launch_matmul(const Step& step, const Shapes& shapes,
                                    const kernels::Target& target) {
  const Sizes& a = shapes[step.input(0)];
  const Sizes& b = shapes[step.input(1)];
  const std::int64_t inputs = shapes.size(step.input(0));
  const kernels::MatrixLayout layout = layout_of(b);
  kernels::Product shape = layout.count == 1
                               ? kernels::dense_product(inputs / a.back(), a.back(), b.back())
                               : batched_product(a, b, shapes[step.node().outputs[0]]);
  shape.cut_into_blocks(target);

  const std::int64_t batch = std::ssize(shape.instances);
  const std::int64_t rows = shape.rows();
  Launch launch =
      !step.weights && rows <= most_unpacked_rows
          ? Launch(MultiplyUnpacked{step, std::move(shape)})
          : packed_launch(step, std::move(shape), layout, inputs != batch * rows * layout.depth);
  launch.sizes = {{Extent::batch, batch},
                  {Extent::rows, rows},
                  {Extent::depth, layout.depth},
                  {Extent::columns, layout.columns}};
  return launch;
}

// The node that makes this right-hand side, if it only transposes its matrices for this one use.
const Node* matrix_transpose_of(const Lowering& lowering, Value value) {
  const Node* node = lowering.graph().producer(value);
  const auto* op = node != nullptr ? node->op.as<ops::Transpose>() : nullptr;
  if (op == nullptr || lowering.uses(value) != 1 || !lowering.is_pending(*node)) return nullptr;
  Sizes order = op->order;
  std::swap(order[order.size() - 2], order.back());
  return std::ranges::is_sorted(order) ? node : nullptr;
}

}  // namespace

std::optional<Step> lower_matmul(const Lowering& lowering, const Node& node) {
  if (node.op.as<ops::MatMul>() == nullptr) return std::nullopt;
  Value weights = node.inputs[1];
  Step step(lowering.constant(weights) ? Kernel::dense : Kernel::matmul, node, launch_matmul);
  if (const Node* transpose = matrix_transpose_of(lowering, weights)) {
    step.absorbed = {transpose};
    weights = transpose->inputs[0];
  }
  set_weights(lowering, step, weights, layout_of);
  fuse_epilogue(lowering, step);
  return step;
}

}  // namespace netlift::cpu
