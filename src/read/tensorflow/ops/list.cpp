// TensorList, and the TensorArray of TensorFlow 1. An array's handle is ignored. The list travels
// in its `flow` output instead, which TensorFlow threads through the array's ops to order them.

#include "ops/cast.h"
#include "ops/lists.h"
#include "ops/range.h"
#include "read/common/common_shape.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

// Combines two partial descriptions of the same shape.
Shape refined(const Shape& a, const Shape& b) {
  if (!a.is_ranked() || !b.is_ranked() || a.rank() != b.rank()) return a.is_ranked() ? a : b;
  std::vector<Dim> dims = a.dims();
  for (int axis = 0; axis < a.rank(); ++axis) dims[axis] = a[axis].is_number() ? a[axis] : b[axis];
  return Shape(dims).without_symbols();
}

// Reads an `element_shape` operand, in which -1 is an unknown size and a scalar is an unknown rank.
Shape shape_in(Wire sizes) {
  if (!sizes.shape().is_fixed() || sizes.rank() != 1) return Shape::unranked();
  std::vector<Dim> dims = sizes.fact().dims();
  for (Dim& dim : dims) {
    if (!dim.is_number() || dim.number() < 0) dim = Dim::unknown();
  }
  return dims;
}

Shape item_shape(const EdgeValue& list, const Shape& declared) {
  return refined(refined(declared, list.list.declared),
                 list.list.written.value_or(Shape::unranked()));
}

EdgeValue new_list(Wire length, const Shape& declared, bool grows = false) {
  EdgeValue list = emit(ops::ListCreate{}, {length});
  list.list = {declared, std::nullopt, grows};
  return list;
}

// `wire` as the new value of `list`, after items of this shape were written to it.
EdgeValue after_writing(const EdgeValue& list, Wire wire, const Shape& shape) {
  EdgeValue result = wire;
  result.list = list.list;
  result.list.written = common_shape(shape, list.list.written.value_or(shape));
  return result;
}

Wire list_in(const EdgeValue& value) {
  require(value.wire && value.wire.dtype() == DType::list, "its input is not a list of tensors");
  return value.wire;
}

Shape row_shape(Wire x) { return x.shape().is_ranked() ? x.shape().part(1, x.rank()) : x.shape(); }

EdgeValue with_item(const EdgeValue& list, Wire index, Wire x, bool grows) {
  return after_writing(list, emit(ops::ListSet{grows}, {list_in(list), index, x}), x.shape());
}

Wire length(const EdgeValue& list) { return int32(emit(ops::ListLength{}, {list_in(list)})); }

Wire joined(const EdgeValue& list, DType dtype, const Shape& declared, bool stacks = true) {
  return emit(ops::ListJoin{dtype, item_shape(list, declared), stacks}, {list_in(list)});
}

// If `indices` are known to be 0, 1, ..., n - 1, returns n. Otherwise returns no wire.
Wire range_end(Wire indices) {
  if (producer_op<ops::Range>(indices) != nullptr) {
    const bool counts = producer_input(indices, 0).fact().scalar() == 0 &&
                        producer_input(indices, 2).fact().scalar() == 1;
    return counts ? producer_input(indices, 1) : Wire();
  }
  const std::optional<Axes> known = indices.fact().integers();
  if (!known || *known != axis_range(0, static_cast<int>(known->size()))) return {};
  return indices.scalar(static_cast<double>(known->size()));
}

bool are_equal(Wire a, Wire b) {
  const auto is_traced = [](Wire x) { return x.fact().elements && x.fact().elements->size() == 1; };
  return is_traced(a) && is_traced(b) && a.fact().elements == b.fact().elements;
}

// Writes `rows` at `indices`. Filling a whole new list in order, as `unstack` does, needs no loop.
EdgeValue scattered(const EdgeValue& list, Wire indices, Wire rows, bool grows) {
  const Wire wire = list_in(list);
  const Wire end = range_end(indices);
  if (end && producer_op<ops::ListCreate>(wire) != nullptr &&
      are_equal(end, producer_input(wire, 0)) && are_equal(end, length_of(rows, 0))) {
    return after_writing(list, emit(ops::ListFromTensor{}, {rows}), row_shape(rows));
  }
  const auto step = [grows](Wire at, const std::vector<Wire>& now) {
    return std::vector{emit(ops::ListSet{grows},
                            {now[0], take_nonnegative(now[1], at), take_nonnegative(now[2], at)})};
  };
  return after_writing(list, counted_loop(length_of(indices, 0), {wire, indices, rows}, 1, step)[0],
                       row_shape(rows));
}

Wire gathered(const EdgeValue& list, Wire indices, DType dtype, const Shape& declared) {
  const Wire all = joined(list, dtype, declared);
  const Wire end = range_end(indices);
  const Wire count =
      end && producer_op<ops::Cast>(end) != nullptr ? producer_input(end, 0) : Wire();
  const bool takes_all = count && producer_op<ops::ListLength>(count) != nullptr &&
                         producer_input(count, 0).value() == list.wire.value();
  return takes_all ? all : take_nonnegative(all, indices);
}

// TensorList.

EdgeValues read_list_reserve(NodeContext& node) {
  node.ignore("element_dtype");
  // The second operand of an empty list is only a limit on its length.
  const bool is_empty = node.def.op == "EmptyTensorList";
  return {new_list(is_empty ? node[1].scalar(0) : node[1], shape_in(node[0]))};
}

EdgeValues read_list_from_tensor(NodeContext& node) {
  node.ignore("element_dtype");
  // This operand is the items' shape, which the tensor already gives.
  node.ignore_operands(1, 2);
  return {after_writing({}, emit(ops::ListFromTensor{}, {node[0]}), row_shape(node[0]))};
}

Wire read_list_get_item(NodeContext& node) {
  const ops::ListGet op{node.dtype("element_dtype"),
                        item_shape(node.operand(0), shape_in(node[2]))};
  return emit(op, {node[0], node[1]});
}

EdgeValues read_list_set_item(NodeContext& node) {
  node.ignore("element_dtype");
  return {with_item(node.operand(0), node[1], node[2], node.flag("resize_if_index_out_of_bounds"))};
}

EdgeValues read_list_push_back(NodeContext& node) {
  node.ignore("element_dtype");
  return {with_item(node.operand(0), length(node.operand(0)), node[1], true)};
}

EdgeValues read_list_pop_back(NodeContext& node) {
  const Wire all = joined(node.operand(0), node.dtype("element_dtype"), shape_in(node[1]));
  return {after_writing(node.operand(0), emit(ops::ListFromTensor{}, {slice(all, 0, 0, -1)}),
                        row_shape(all)),
          pick(all, 0, -1)};
}

Wire read_list_stack(NodeContext& node) {
  // TensorFlow uses this attribute only as a check.
  node.ignore("num_elements");
  return joined(node.operand(0), node.dtype("element_dtype"), shape_in(node[1]));
}

// The items may differ in their first size, whatever was declared.
Wire concatenated(const EdgeValue& list, DType dtype) {
  const Shape shape = item_shape(list, Shape::unranked());
  const Shape item = shape.is_ranked() ? shape.with(0, Dim::unknown()) : shape;
  return emit(ops::ListJoin{dtype, item, false}, {list_in(list)});
}

Wire read_list_concat(NodeContext& node) {
  // These give the shapes of items that were never set. netlift fails a run that has such an item.
  node.ignore("element_shape");
  node.ignore_operands(1, 3);
  return concatenated(node.operand(0), node.dtype("element_dtype"));
}

Wire read_list_gather(NodeContext& node) {
  return gathered(node.operand(0), node[1], node.dtype("element_dtype"), shape_in(node[2]));
}

EdgeValues read_list_scatter(NodeContext& node) {
  node.ignore("element_dtype");
  const Wire none = node[1].scalar(0);
  const EdgeValue list =
      new_list(node.size() > 3 ? maximum(node[3], none) : none, shape_in(node[2]));
  return {scattered(list, node[1], node[0], true)};
}

EdgeValues read_list_scatter_into_existing(NodeContext& node) {
  node.ignore("element_dtype");
  return {scattered(node.operand(0), node[2], node[1], true)};
}

// TensorArray.

EdgeValues read_tensor_array(NodeContext& node) {
  node.ignore("dtype clear_after_read identical_element_shapes tensor_array_name");
  return {node.scalar(DType::int32, 0),
          new_list(node[0], node.shape("element_shape"), node.flag("dynamic_size"))};
}

// The list in an array's `flow`, which is the last operand of every op that takes its handle.
const EdgeValue& array_in(const NodeContext& node) {
  node.ignore_operands(0, 1);
  return node.operand(node.size() - 1);
}

EdgeValues read_array_close(NodeContext& node) {
  node.ignore_operands(0, 1);
  return {};
}

Wire read_array_read(NodeContext& node) {
  const EdgeValue& list = array_in(node);
  return emit(ops::ListGet{node.dtype("dtype"), item_shape(list, Shape::unranked())},
              {list_in(list), node[1]});
}

EdgeValues read_array_write(NodeContext& node) {
  return {with_item(array_in(node), node[1], node[2], array_in(node).list.grows)};
}

EdgeValues read_array_scatter(NodeContext& node) {
  return {scattered(array_in(node), node[1], node[2], array_in(node).list.grows)};
}

Wire read_array_gather(NodeContext& node) {
  return gathered(array_in(node), node[1], node.dtype("dtype"), node.shape("element_shape"));
}

Wire read_array_concat(NodeContext& node) {
  node.ignore("element_shape_except0");
  return concatenated(array_in(node), node.dtype("dtype"));
}

}  // namespace

Family list_ops() {
  return {
      {"EmptyTensorList TensorListReserve", read_list_reserve},
      {"TensorArrayCloseV3", read_array_close},
      {"TensorArrayConcatV3", read_array_concat},
      {"TensorArrayGatherV3", read_array_gather},
      {"TensorArrayReadV3", read_array_read},
      {"TensorArrayScatterV3", read_array_scatter},
      {"TensorArraySizeV3", +[](NodeContext& c) { return length(array_in(c)); }},
      {"TensorArrayV3", read_tensor_array},
      {"TensorArrayWriteV3", read_array_write},
      {"TensorListConcat TensorListConcatV2", read_list_concat},
      {"TensorListFromTensor", read_list_from_tensor},
      {"TensorListGather", read_list_gather},
      {"TensorListGetItem", read_list_get_item},
      {"TensorListLength", +[](NodeContext& c) { return length(c.operand(0)); }},
      {"TensorListPopBack", read_list_pop_back},
      {"TensorListPushBack", read_list_push_back},
      {"TensorListScatter TensorListScatterV2", read_list_scatter},
      {"TensorListScatterIntoExistingList", read_list_scatter_into_existing},
      {"TensorListSetItem", read_list_set_item},
      {"TensorListStack", read_list_stack},
  };
}

}  // namespace netlift::tensorflow
