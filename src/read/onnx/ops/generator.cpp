#include "compose/diagonal.h"
#include "compose/gather.h"
#include "compose/shapes.h"
#include "ops/range.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

template <class T>
Tensor list_of(const std::vector<T>& values) {
  return Tensor::copy_of<T>({std::ssize(values)}, values);
}

Wire read_constant(NodeContext& node) {
  if (node.has("value_float"))
    return node.constant(Tensor::of<float>({}, {node.number("value_float")}));
  if (node.has("value_floats")) return node.constant(list_of(node.numbers("value_floats")));
  if (node.has("value_int")) return node.index(node.integer("value_int"));
  if (node.has("value_ints")) return node.constant(list_of(node.integers("value_ints")));
  require(!node.has("value_string") && !node.has("value_strings"),
          "tensors of string are not supported");
  return node.constant(node.tensor(node.has("sparse_value") ? "sparse_value" : "value"));
}

Wire read_constant_of_shape(NodeContext& node) {
  const Wire value =
      node.constant(node.has("value") ? node.tensor("value") : Tensor(DType::float32, {}));
  node.declare_outputs({{value.dtype(), Shape::unranked()}});
  return expand(as_scalar(value), {node[0]});
}

Wire read_shape(NodeContext& node) {
  node.declare_outputs({{DType::int64, Shape::unknown(1)}});
  const Wire sizes = shape_of(node[0]);
  if (!node.has("start") && !node.has("end")) return sizes;
  return slice(sizes, 0, node.integer("start", 0), node.integer("end", ops::Slice::past_last));
}

Wire read_range(NodeContext& node) {
  node.declare_outputs({{node[0].dtype(), Shape::unknown(1)}});
  // stash_type asks for a minimum precision, which ops::Range always meets.
  node.ignore("stash_type");
  return emit(ops::Range{}, {as_scalar(node[0]), as_scalar(node[1]), as_scalar(node[2])});
}

Wire read_eye_like(NodeContext& node) {
  const Wire x = node[0];
  const DType dtype = node.dtype("dtype", x.dtype());
  node.declare_outputs({{dtype, Shape::unknown(2)}});
  require(x.rank() == 2, "expected a matrix but found ", x.shape());
  return cast(equal(diagonal_offsets(x), node.index(node.integer("k", 0))), dtype);
}

Wire read_triangle(NodeContext& node) {
  const Wire x = node[0];
  const Wire k = node.optional(1) ? as_scalar(node[1]) : node.index(0);
  return triangle_of(x, node.flag("upper", true), k);
}

Wire read_one_hot(NodeContext& node) {
  const Wire values = node[2];
  node.declare_outputs({{values.dtype(), Shape::unranked()}});
  const std::int64_t axis = node.integer("axis", -1);
  const Wire depth = as_scalar(int64(node[1]));
  const Wire indices = int64(node[0]);
  const Wire wrapped = select(indices < 0, indices + depth, indices);
  return select(one_hot_mask(wrapped, depth, axis), pick(values, 0, 1), pick(values, 0, 0));
}

}  // namespace

Family generator_ops() {
  return {
      {"Constant", read_constant},
      {"ConstantOfShape", read_constant_of_shape},
      {"EyeLike", read_eye_like},
      {"OneHot", read_one_hot},
      {"Range", read_range},
      {"Shape", read_shape},
      {"Size",
       +[](NodeContext& node) { return reduce(Reduction::product, shape_of(node[0]), {0}); }},
      {"Trilu", read_triangle},
  };
}

}  // namespace netlift::onnx
