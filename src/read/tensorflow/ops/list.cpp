// TensorList, and the TensorArray of TensorFlow 1. An array's handle says nothing here: its `flow`,
// which orders the ops on it, carries the list.

#include "ops/cast.h"
#include "ops/lists.h"
#include "ops/range.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

Shape refined(const Shape& a, const Shape& b) {
  if (!a.is_ranked() || !b.is_ranked() || a.rank() != b.rank()) return a.is_ranked() ? a : b;
  std::vector<Dim> dims = a.dims();
  for (int axis = 0; axis < a.rank(); ++axis) dims[axis] = a[axis].is_number() ? a[axis] : b[axis];
  return Shape(dims).without_symbols();
}

// An operand that holds the items' sizes, with -1 for an unknown one or for an unknown rank.
Shape shape_in(Wire sizes) {
  if (!sizes.shape().is_fixed() || sizes.rank() != 1) return Shape::unranked();
  std::vector<Dim> dims = sizes.fact().dims();
  for (Dim& dim : dims) {
    if (!dim.is_number() || dim.number() < 0) dim = Dim::unknown();
  }
  return dims;
}

Shape item_shape(const Item& list, const Shape& declared) {
  return refined(refined(declared, list.list.declared),
                 list.list.written.value_or(Shape::unranked()));
}

Item new_list(Wire length, const Shape& declared, bool grows = false) {
  Item list = emit(ops::ListCreate{}, {length});
  list.list = {declared, std::nullopt, grows};
  return list;
}

// `wire` as what `list` has become now that items of this shape were written.
Item after_writing(const Item& list, Wire wire, const Shape& shape) {
  Item result = wire;
  result.list = list.list;
  result.list.written = loosened(shape, list.list.written.value_or(shape));
  return result;
}

Wire list_in(const Item& item) {
  require(item.wire && item.wire.dtype() == DType::list, "its input is not a list of tensors");
  return item.wire;
}

Shape row_shape(Wire x) { return x.shape().is_ranked() ? x.shape().part(1, x.rank()) : x.shape(); }

Item with_item(const Item& list, Wire index, Wire x, bool grows) {
  return after_writing(list, emit(ops::ListSet{grows}, {list_in(list), index, x}), x.shape());
}

Wire length(const Item& list) { return int32(emit(ops::ListLength{}, {list_in(list)})); }

Wire joined(const Item& list, DType dtype, const Shape& declared, bool stacks = true) {
  return emit(ops::ListJoin{dtype, item_shape(list, declared), stacks}, {list_in(list)});
}

// The end of `indices`, if they are 0, 1, 2, ... up to it.
Wire end_of_count(Wire indices) {
  if (made_by<ops::Range>(indices) != nullptr) {
    const bool counts =
        source_of(indices, 0).fact().scalar() == 0 && source_of(indices, 2).fact().scalar() == 1;
    return counts ? source_of(indices, 1) : Wire();
  }
  const std::optional<Axes> known = indices.fact().integers();
  if (!known || *known != axis_range(0, static_cast<int>(known->size()))) return {};
  return indices.scalar(static_cast<double>(known->size()));
}

bool are_equal(Wire a, Wire b) {
  const auto is_traced = [](Wire x) { return x.fact().elements && x.fact().elements->size() == 1; };
  return is_traced(a) && is_traced(b) && a.fact().elements == b.fact().elements;
}

Item scattered(const Item& list, Wire indices, Wire rows, bool grows) {
  const Wire wire = list_in(list);
  const Wire end = end_of_count(indices);
  if (end && made_by<ops::ListCreate>(wire) != nullptr && are_equal(end, source_of(wire, 0)) &&
      are_equal(end, length_of(rows, 0))) {
    return after_writing(list, emit(ops::ListFromTensor{}, {rows}), row_shape(rows));
  }
  const auto round = [grows](Wire at, const std::vector<Wire>& now) {
    return std::vector{emit(ops::ListSet{grows}, {now[0], take(now[1], at), take(now[2], at)})};
  };
  return after_writing(list, repeat(length_of(indices, 0), {wire, indices, rows}, 1, round)[0],
                       row_shape(rows));
}

Wire gathered(const Item& list, Wire indices, DType dtype, const Shape& declared) {
  const Wire all = joined(list, dtype, declared);
  const Wire end = end_of_count(indices);
  const Wire count = end && made_by<ops::Cast>(end) != nullptr ? source_of(end, 0) : Wire();
  const bool takes_all = count && made_by<ops::ListLength>(count) != nullptr &&
                         source_of(count, 0).value() == list.wire.value();
  return takes_all ? all : take(all, indices);
}

// TensorList.

Items reserve(Call& call) {
  call.ignore({"element_dtype"});
  // The second operand of an empty list is only a limit on its length.
  const bool is_empty = call.node.op == "EmptyTensorList";
  return {new_list(is_empty ? call[1].scalar(0) : call[1], shape_in(call[0]))};
}

Items from_tensor(Call& call) {
  call.ignore({"element_dtype"});
  call.ignore_operands(1, 2);  // The items' shape, which the tensor gives too.
  return {after_writing({}, emit(ops::ListFromTensor{}, {call[0]}), row_shape(call[0]))};
}

Wire get_item(Call& call) {
  const ops::ListGet op{call.dtype("element_dtype"), item_shape(call.item(0), shape_in(call[2]))};
  return emit(op, {call[0], call[1]});
}

Items set_item(Call& call) {
  call.ignore({"element_dtype"});
  return {with_item(call.item(0), call[1], call[2], call.flag("resize_if_index_out_of_bounds"))};
}

Items push_back(Call& call) {
  call.ignore({"element_dtype"});
  return {with_item(call.item(0), length(call.item(0)), call[1], true)};
}

Items pop_back(Call& call) {
  const Wire all = joined(call.item(0), call.dtype("element_dtype"), shape_in(call[1]));
  return {after_writing(call.item(0), emit(ops::ListFromTensor{}, {slice(all, 0, 0, -1)}),
                        row_shape(all)),
          pick(all, 0, -1)};
}

Wire stack_items(Call& call) {
  call.ignore({"num_elements"});  // TensorFlow only checks it.
  return joined(call.item(0), call.dtype("element_dtype"), shape_in(call[1]));
}

// The items may differ in their first size, whatever was declared.
Wire concatenated(const Item& list, DType dtype) {
  const Shape shape = item_shape(list, Shape::unranked());
  const Shape item = shape.is_ranked() ? shape.with(0, Dim::unknown()) : shape;
  return emit(ops::ListJoin{dtype, item, false}, {list_in(list)});
}

Wire concatenate_items(Call& call) {
  // These give the shapes of items that were never set, for which a run fails.
  call.ignore({"element_shape"});
  call.ignore_operands(1, 3);
  return concatenated(call.item(0), call.dtype("element_dtype"));
}

Wire gather_items(Call& call) {
  return gathered(call.item(0), call[1], call.dtype("element_dtype"), shape_in(call[2]));
}

Items scatter_into_new(Call& call) {
  call.ignore({"element_dtype"});
  const Wire none = call[1].scalar(0);
  const Item list = new_list(call.size() > 3 ? maximum(call[3], none) : none, shape_in(call[2]));
  return {scattered(list, call[1], call[0], true)};
}

Items scatter_into_list(Call& call) {
  call.ignore({"element_dtype"});
  return {scattered(call.item(0), call[2], call[1], true)};
}

// TensorArray.

Items new_array(Call& call) {
  call.ignore({"dtype", "clear_after_read", "identical_element_shapes", "tensor_array_name"});
  return {call.scalar(DType::int32, 0),
          new_list(call[0], call.shape("element_shape"), call.flag("dynamic_size"))};
}

// The list in an array's `flow`, which is the last operand of every op that takes its handle.
const Item& array_in(const Call& call) {
  call.ignore_operands(0, 1);
  return call.item(call.size() - 1);
}

Items close_array(Call& call) {
  call.ignore_operands(0, 1);
  return {};
}

Wire read_array(Call& call) {
  const Item& list = array_in(call);
  return emit(ops::ListGet{call.dtype("dtype"), item_shape(list, Shape::unranked())},
              {list_in(list), call[1]});
}

Items write_array(Call& call) {
  return {with_item(array_in(call), call[1], call[2], array_in(call).list.grows)};
}

Items scatter_array(Call& call) {
  return {scattered(array_in(call), call[1], call[2], array_in(call).list.grows)};
}

Wire gather_array(Call& call) {
  return gathered(array_in(call), call[1], call.dtype("dtype"), call.shape("element_shape"));
}

Wire concatenate_array(Call& call) {
  call.ignore({"element_shape_except0"});
  return concatenated(array_in(call), call.dtype("dtype"));
}

}  // namespace

Table list_ops() {
  return {
      {"EmptyTensorList", reserve},
      {"TensorArrayCloseV3", close_array},
      {"TensorArrayConcatV3", concatenate_array},
      {"TensorArrayGatherV3", gather_array},
      {"TensorArrayReadV3", read_array},
      {"TensorArrayScatterV3", scatter_array},
      {"TensorArraySizeV3", +[](Call& c) { return length(array_in(c)); }},
      {"TensorArrayV3", new_array},
      {"TensorArrayWriteV3", write_array},
      {"TensorListConcat", concatenate_items},
      {"TensorListConcatV2", concatenate_items},
      {"TensorListFromTensor", from_tensor},
      {"TensorListGather", gather_items},
      {"TensorListGetItem", get_item},
      {"TensorListLength", +[](Call& c) { return length(c.item(0)); }},
      {"TensorListPopBack", pop_back},
      {"TensorListPushBack", push_back},
      {"TensorListReserve", reserve},
      {"TensorListScatter", scatter_into_new},
      {"TensorListScatterIntoExistingList", scatter_into_list},
      {"TensorListScatterV2", scatter_into_new},
      {"TensorListSetItem", set_item},
      {"TensorListStack", stack_items},
  };
}

}  // namespace netlift::tensorflow
