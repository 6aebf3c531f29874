#include "ops/matmul.h"

#include "runtime/steps/products.h"

namespace netlift::runtime {
namespace {

struct Multiply {
  void bind(WeightStore& store) { tensors.bind(store); }
  void prepare(const Frame& frame) const { tensors.pack(frame); }
  void run(const Frame& frame) const {
    prepare(frame);
    kernels::multiply(product, tensors.operands(frame), frame.pool);
  }
  void run_slices(const Frame& frame, kernels::Range rows) const {
    kernels::multiply_rows(product, tensors.operands(frame), rows);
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

}  // namespace

std::optional<Step> lower_matmul(const Lowering& lowering, const Node& node) {
  if (node.op.as<ops::MatMul>() == nullptr) return std::nullopt;
  const Sizes a = lowering.sizes(node.inputs[0]);
  const Sizes b = lowering.sizes(node.inputs[1]);
  const kernels::MatrixLayout layout{.count = product(batch_axes(b)),
                                     .depth = a.back(),
                                     .columns = b.back(),
                                     .row_stride = b.back(),
                                     .matrix_stride = a.back() * b.back()};
  kernels::Product shape = layout.count == 1
                               ? kernels::dense_product(product(a) / a.back(), a.back(), b.back())
                               : batched_product(a, b, lowering.sizes(node.outputs[0]));
  shape.cut_into_blocks(lowering.target());

  Step step{.kernel = lowering.constant(node.inputs[1]) ? "dense" : "matmul",
            .sizes = {{"batch", std::ssize(shape.instances)},
                      {"rows", shape.rows()},
                      {"depth", shape.depth},
                      {"columns", shape.columns}},
            .nodes = {&node}};
  const ProductTensors tensors(lowering, step, layout);
  const bool is_broadcast = product(a) != std::ssize(shape.instances) * shape.rows() * shape.depth;
  step.slicing = tensors.by_rows(shape, is_broadcast ? 0 : shape.depth);
  step.implement(Multiply{std::move(shape), tensors});
  return step;
}

}  // namespace netlift::runtime
