// Lists of tensors as ONNX's sequences.
#include <algorithm>
#include <set>

#include "ops/control_flow.h"
#include "ops/lists.h"
#include "write/onnx/dialect.h"

namespace netlift::write::onnx {
namespace {

// The dtype and shape of a list's items. The list itself does not record them, so they come from
// the first node that reads or writes an item.
std::optional<Fact> item_of(const Graph& graph, Value list) {
  std::set<Value> versions{list};
  for (const Node& node : graph.nodes()) {
    const auto operand =
        std::ranges::find_if(node.inputs, [&](Value input) { return versions.contains(input); });
    if (operand == node.inputs.end()) continue;
    if (const auto* get = node.op.as<ops::ListGet>()) return Fact{get->dtype, get->item};
    if (const auto* all = node.op.as<ops::ListJoin>()) return Fact{all->dtype, all->item};
    if (node.op.subgraphs().empty() && node.inputs.size() == 3) return graph.fact(node.inputs[2]);
    const bool branches = node.op.as<ops::If>() != nullptr;
    const std::size_t place = operand - node.inputs.begin() - (branches ? 1 : 0);
    for (const Subgraph& inner : node.op.subgraphs()) {
      if (std::optional<Fact> item = item_of(*inner, inner->inputs()[place].value)) return item;
    }
    for (std::size_t index = 0; index < node.outputs.size(); ++index) {
      if (graph.dtype(node.outputs[index]) != DType::list) continue;
      if (branches || index == place) versions.insert(node.outputs[index]);
    }
  }
  return std::nullopt;
}

Wire place_in(Wire index) { return int64(as_scalar(index)); }

// The shape's sizes, with 0 for each free one.
Axes least_sizes(const Shape& shape) {
  if (!shape.is_ranked()) return {0};
  Axes sizes;
  for (const Dim& size : shape.dims()) sizes.push_back(size.is_number() ? size.number() : 0);
  return sizes;
}

// An ONNX sequence cannot have unset items. Each is stored as zeros, which is an empty tensor if
// the items have a free size.
Wire write_create(NodeWriter& node, const ops::ListCreate& /*op*/) {
  require_opset(node, 14, "a list of tensors");
  const Fact item = item_of(node[0].graph(), node.result().value()).value_or(Fact{});
  if (node[0].fact().scalar() == 0)
    return write_op(node, "SequenceEmpty", {}, {{"dtype", element_type_of(item.dtype)}});
  const Wire zeros = expand(node[0].constant(Tensor(item.dtype, {})),
                            {place_in(node[0]), node[0].integers(least_sizes(item.shape))});
  return emit(ops::ListFromTensor{}, {zeros});
}

Wire write_set(NodeWriter& node, const ops::ListSet& op) {
  const Wire list = node[0];
  const auto length = match<ops::ListLength>(node[1]);
  if (op.grows && length && passes::same(length.inputs[0], list))
    return write_op(node, "SequenceInsert", {list, node[2]});
  const Wire place = place_in(node[1]);
  const auto insert = [&](Wire into) {
    return write_op(node, "SequenceInsert", {into, node[2], place});
  };
  const auto replace = [&] { return insert(write_op(node, "SequenceErase", {list, place})); };
  if (!op.grows) return replace();
  Block within = node.block({}, [&](const Wires&) { return Wires{replace()}; });
  Block at_end = node.block({}, [&](const Wires&) { return Wires{insert(list)}; });
  return node.target().branch(node, place < emit(ops::ListLength{}, {list}), std::move(within),
                              std::move(at_end))[0];
}

// Stacks a list in which empty items stand for unset ones. They become zeros in the others' shape.
Wire stack_with_unset_items(NodeWriter& node, const ops::ListJoin& op) {
  const Wire count = emit(ops::ListLength{}, {node[0]});
  const auto item_at = [&](Wire place) {
    return write_op(node, "SequenceAt", {node[0], place}, {},
                    {{op.dtype, op.item.without_symbols()}})[0];
  };
  const auto widest = [&](Wire place, const Wires& now) {
    const Wire own = sizes_of(item_at(place), 0, op.item.rank());
    return Loop::Iteration{{}, {maximum(now[0], own)}};
  };
  const Wire sizes =
      counted_loop(node, count, {count.integers(least_sizes(op.item))}, {}, widest)[0];
  const Wire zeros =
      expand(count.constant(Tensor(op.dtype, {})), {reduce(Reduction::product, sizes, {0}, true)});
  const auto filled_up = [&](Wire place, const Wires&) {
    const Wire flat = reshape(item_at(place), {-1});
    return Loop::Iteration{{}, {}, {concat({flat, slice(zeros, 0, size_of(flat, 0))}, 0)}};
  };
  const Wire rows = counted_loop(node, count, {}, {zeros}, filled_up)[0];
  return move_axis(reshape(rows, {unsqueeze(count, {0}), sizes}), 0, op.axis);
}

Wire write_join(NodeWriter& node, const ops::ListJoin& op) {
  if (op.stacks && op.item.is_ranked() && !op.item.is_fixed())
    return stack_with_unset_items(node, op);
  // ONNX Runtime fails to join an empty sequence, which a loop of no iterations leaves.
  const Wire count = emit(ops::ListLength{}, {node[0]});
  Block joined = node.block({}, [&](const Wires&) {
    return Wires{write_op(node, "ConcatFromSequence", node.inputs(),
                          {{"axis", op.axis}, {"new_axis", op.stacks}})};
  });
  Block nothing = node.block({}, [&](const Wires&) {
    return Wires{count.constant(Tensor(op.dtype, least_sizes(node.result().shape())))};
  });
  return node.target().branch(node, count.scalar(0) < count, std::move(joined),
                              std::move(nothing))[0];
}

Wire write_get(NodeWriter& node, const ops::ListGet& /*op*/) {
  if (const auto rows = match<ops::ListFromTensor>(node[0]))
    return take_nonnegative(rows.inputs[0], place_in(node[1]));
  return write_op(node, "SequenceAt", {node[0], place_in(node[1])});
}

}  // namespace

void add_sequence_ops(TranslationTable& table) {
  table.add_each(write_create, write_set, write_get, write_join);
  table.add<ops::ListFromTensor>([](NodeWriter& node, const ops::ListFromTensor&) {
    require_opset(node, 14, "a list of tensors");
    return write_op(node, "SplitToSequence", node.inputs(), {{"keepdims", 0}});
  });
  table.add<ops::ListLength>([](NodeWriter& node, const ops::ListLength&) {
    return write_op(node, "SequenceLength", node.inputs());
  });
  table.add<ops::ListSplice>([](NodeWriter& node, const ops::ListSplice&) {
    return node[2] ? write_op(node, "SequenceInsert", {node[0], node[2], place_in(node[1])})
                   : write_op(node, "SequenceErase", {node[0], place_in(node[1])});
  });
}

}  // namespace netlift::write::onnx
