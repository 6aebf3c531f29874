// Ops that read a shape, make a tensor from one, or change one.

#include "ops/range.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

Wire as_out_type(NodeContext& node, Wire sizes) {
  return cast(sizes, node.dtype("out_type", DType::int32));
}

Wire read_shape(NodeContext& node) { return as_out_type(node, shape_of(node[0])); }

EdgeValues read_shape_n(NodeContext& node) {
  EdgeValues outputs;
  for (const Wire x : node.wires(0, node.size()))
    outputs.emplace_back(as_out_type(node, shape_of(x)));
  return outputs;
}

Wire read_size(NodeContext& node) {
  return as_out_type(node, reduce(Reduction::product, shape_of(node[0]), {0}));
}

// Old graphs give a scalar for a list of one size.
Wire as_list(Wire sizes) { return sizes.shape() == Shape{} ? unsqueeze(sizes, {0}) : sizes; }

Wire read_fill(NodeContext& node) {
  node.ignore("index_type");
  return emit(ops::Expand{}, {as_scalar(node[1]), as_list(node[0])});
}

template <int value>
Wire read_filled_like(NodeContext& node) {
  return full(shape_of(node[0]), node[0].dtype(), value);
}

Wire read_empty(NodeContext& node) {
  node.ignore("init");
  return full(node[0], node.dtype("dtype"), 0);
}

// A stand-in for a result that only the other branch of an If computes.
Wire read_fake_param(NodeContext& node) {
  const Shape declared = node.shape("shape");
  return node.constant(
      Tensor(node.dtype("dtype"), declared.is_fixed() ? declared.sizes() : Axes{0}));
}

Wire read_squeeze(NodeContext& node) {
  const Wire x = node[0];
  Axes axes = node.integers("squeeze_dims");
  if (!axes.empty()) return squeeze(x, axes);
  if (x.shape().is_fixed()) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.shape()[axis] == 1) axes.push_back(axis);
    }
    return squeeze(x, axes);
  }
  // Which of the free axes have size 1 is known only in a run.
  const Wire sizes = shape_of(x);
  const Wire kept = nonzero(not_equal(sizes, 1));
  return emit(ops::Reshape{}, {x, take_nonnegative(sizes, reshape(kept, {-1}))});
}

Wire read_broadcast_args(NodeContext& node) {
  const Wire sum = full(node[0], DType::uint8, 0) + full(node[1], DType::uint8, 0);
  return cast(shape_of(sum), node[0].dtype());
}

Wire read_one_hot(NodeContext& node) {
  const std::int64_t axis = node.integer("axis", -1);
  const Wire indices = axis == -1 ? node[0] : ranked(node[0]);
  return select(one_hot_mask(indices, node[1], axis), node[2], node[3]);
}

}  // namespace

Family shape_ops() {
  return {
      {"BroadcastArgs", read_broadcast_args},
      {"BroadcastTo",
       +[](NodeContext& c) {
         return emit(ops::Expand{}, {c[0], c[1]});
       }},
      {"Empty", read_empty},
      {"ExpandDims",
       +[](NodeContext& c) { return unsqueeze(c[0], {c.constant_integer(1, "axis")}); }},
      {"FakeParam", read_fake_param},
      {"Fill", read_fill},
      {"LinSpace",
       +[](NodeContext& c) { return linspace(as_scalar(c[0]), as_scalar(c[1]), c[2]); }},
      {"OneHot", read_one_hot},
      {"OnesLike", read_filled_like<1>},
      {"Range", +[](NodeContext& c) { return emit(ops::Range{}, c.wires(0, 3)); }},
      {"Rank", +[](NodeContext& c) { return int32(length_of(shape_of(c[0]), 0)); }},
      {"Reshape",
       +[](NodeContext& c) {
         return emit(ops::Reshape{}, {c[0], as_list(c[1])});
       }},
      {"Shape VariableShape", read_shape},
      {"ShapeN", read_shape_n},
      {"Size", read_size},
      {"Squeeze", read_squeeze},
      {"ZerosLike", read_filled_like<0>},
  };
}

}  // namespace netlift::tensorflow
