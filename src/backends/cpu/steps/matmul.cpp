#include "ops/matmul.h"

#include "backends/cpu/steps/products.h"

namespace netlift::cpu {
namespace {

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
  const bool is_broadcast = inputs != batch * rows * layout.depth;
  Slicing slicing = by_rows(step, shape, is_broadcast ? 0 : layout.depth);
  Scratch scratch;
  Launch launch(Multiply{std::move(shape), {step, step.input(1), layout, scratch}});
  launch.scratch_floats = scratch.floats();
  launch.slicing = std::move(slicing);
  launch.sizes = {{Extent::batch, batch},
                  {Extent::rows, rows},
                  {Extent::depth, layout.depth},
                  {Extent::columns, layout.columns}};
  return launch;
}

}  // namespace

std::optional<Step> lower_matmul(const Lowering& lowering, const Node& node) {
  if (node.op.as<ops::MatMul>() == nullptr) return std::nullopt;
  Step step(lowering.constant(node.inputs[1]) ? Kernel::dense : Kernel::matmul, node,
            launch_matmul);
  set_weights(lowering, step, node.inputs[1], layout_of);
  fuse_epilogue(lowering, step);
  return step;
}

}  // namespace netlift::cpu
