#include "ops/lists.h"
#include "read/common/common_shape.h"
#include "read/onnx/ops/common.h"
#include "read/onnx/ops/split.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

Operand sequence_in(NodeContext& node) {
  require(node[0].dtype() == DType::list, "expected a sequence but found ", node[0].dtype());
  return node[0];
}

Wire length_of_list(Wire list) { return emit(ops::ListLength{}, {list}); }

// A negative position counts from the end.
Wire from_start(Wire position, Wire list) {
  position = int64(as_scalar(position));
  if (position.fact().scalar() >= 0) return position;
  return select(position < 0, position + length_of_list(list), position);
}

Operands list_of(NodeContext& node, const std::vector<Wire>& items, DType dtype) {
  Operand list(emit(ops::ListCreate{}, {node.index(std::ssize(items))}),
               {dtype, items.empty() ? Shape::unranked() : items[0].shape()});
  for (std::int64_t index = 0; index < std::ssize(items); ++index) {
    require(items[index].dtype() == dtype, "a sequence of ", dtype, " cannot hold ",
            items[index].dtype());
    list = {emit(ops::ListSet{}, {list, node.index(index), items[index]}),
            {dtype, common_shape(list.item_type.shape, items[index].shape())}};
  }
  return {list};
}

Operands read_insert(NodeContext& node) {
  const Operand list = sequence_in(node);
  const Wire item = node[1];
  require(item.dtype() == list.item_type.dtype, "a sequence of ", list.item_type.dtype,
          " cannot hold ", item.dtype());
  const Wire longer = node.optional(2)
                          ? emit(ops::ListSplice{}, {list, from_start(node[2], list), item})
                          : emit(ops::ListSet{.grows = true}, {list, length_of_list(list), item});
  return {{longer, {item.dtype(), common_shape(list.item_type.shape, item.shape())}}};
}

Operands read_erase(NodeContext& node) {
  const Operand list = sequence_in(node);
  const Wire position = from_start(node.optional(1) ? node[1] : Operand(node.index(-1)), list);
  return {list.as(emit(ops::ListSplice{}, {list, position}))};
}

Wire read_at(NodeContext& node) {
  const Operand list = sequence_in(node);
  node.declare_outputs({list.item_type});
  return emit(ops::ListGet{list.item_type.dtype, list.item_type.shape},
              {list, from_start(node[1], list)});
}

Wire read_concat_from_sequence(NodeContext& node) {
  const Operand list = sequence_in(node);
  return emit(ops::ListJoin{list.item_type.dtype, list.item_type.shape, node.flag("new_axis"),
                            node.integer("axis")},
              {list});
}

// The sizes of parts of `size` elements each, with a shorter last part for any remainder.
Axes part_sizes(std::int64_t size, std::int64_t length) {
  require(size > 0 && length / size < ops::max_list_length, "cannot split ", length,
          " into parts of ", size);
  Axes sizes(length / size, size);
  if (length % size != 0) sizes.push_back(length % size);
  return sizes;
}

Operands read_split_to_sequence(NodeContext& node) {
  const Wire x = node[0];
  const std::int64_t axis = node.integer("axis", 0);
  const Wire split = node.optional(1);
  const bool keeps_axis = node.flag("keepdims", true) || split;
  node.declare_outputs({{DType::list, Shape::unranked()}}, {x.dtype(), Shape::unranked()});
  if (!split) {
    const Wire rows = move_axis(keeps_axis ? unsqueeze(x, {resolve_axis(axis, x.rank())}) : x,
                                resolve_axis(axis, x.rank()) + (keeps_axis ? 1 : 0), 0);
    return {{emit(ops::ListFromTensor{}, {rows}), {x.dtype(), rows.shape().part(1, rows.rank())}}};
  }
  node.declared_items.shape = x.shape().with(axis, Dim::unknown());
  const Wire sizes =
      split.rank() > 0 ? split
                       : x.integers(part_sizes(known_integer(split), known_size(x.shape()[axis])));
  require(known_size(sizes.shape().size()) <= ops::max_list_length, "cannot split ", x.shape(),
          " into so many parts");
  return list_of(node, split_by_sizes(x, axis, sizes), x.dtype());
}

// Whether an optional holds a value is always known while reading, so it is represented by that
// value or by no wire.
Operands read_optional(NodeContext& node) {
  node.ignore("type");
  return {node.optional(0)};
}

}  // namespace

Family sequence_ops() {
  return {
      {"ConcatFromSequence", read_concat_from_sequence},
      {"Optional", read_optional},
      {"OptionalGetElement", +[](NodeContext& node) { return Operands{node[0]}; }},
      {"OptionalHasElement",
       +[](NodeContext& node) {
         return node.constant(Tensor::of<bool>({}, {bool(node.optional(0))}));
       }},
      {"SequenceAt", read_at},
      {"SequenceConstruct",
       +[](NodeContext& node) { return list_of(node, node.inputs(), node[0].dtype()); }},
      {"SequenceEmpty",
       +[](NodeContext& node) { return list_of(node, {}, node.dtype("dtype", DType::float32)); }},
      {"SequenceErase", read_erase},
      {"SequenceInsert", read_insert},
      {"SequenceLength", +[](NodeContext& node) { return length_of_list(node[0]); }},
      {"SplitToSequence", read_split_to_sequence},
  };
}

}  // namespace netlift::onnx
