// Lists of tensors as ONNX's sequences.
#include <algorithm>
#include <set>

#include "base/fail.h"
#include "ops/control_flow.h"
#include "ops/list_splice.h"
#include "ops/lists.h"
#include "read/onnx/element_types.h"
#include "write/onnx/dialect.h"

namespace netlift::onnx_writer {
namespace {

// A list does not say what it holds, but the nodes that it flows to do.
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

Wire place_in(Wire index) { return cast(writing::as_scalar(index), DType::int64); }

// The sizes of a shape in which each free one is 0.
Axes least_sizes(const Shape& shape) {
  if (!shape.is_ranked()) return {0};
  Axes sizes;
  for (const Dim& size : shape.dims()) sizes.push_back(size.is_number() ? size.number() : 0);
  return sizes;
}

// A sequence has no unset items. Zeros stand for them, which are empty where a size is free.
Wire write_create(Call& call, const ops::ListCreate& /*op*/) {
  require(opset(call) >= 14, "lists of tensors need --opset 14");
  const Fact item = item_of(call[0].graph(), call.result().value()).value_or(Fact{});
  if (call[0].fact().scalar() == 0)
    return write(call, "SequenceEmpty", {}, {{"dtype", onnx::element_type_of(item.dtype)}});
  const Wire zeros = expand(call[0].constant(Tensor(item.dtype, {})),
                            {place_in(call[0]), call[0].integers(least_sizes(item.shape))});
  return emit(ops::ListFromTensor{}, {zeros});
}

Wire write_set(Call& call, const ops::ListSet& op) {
  const Wire list = call[0];
  const auto length = match<ops::ListLength>(call[1]);
  if (op.grows && length && passes::same(length.inputs[0], list))
    return write(call, "SequenceInsert", {list, call[2]});
  const Wire place = place_in(call[1]);
  const auto insert = [&](Wire into) {
    return write(call, "SequenceInsert", {into, call[2], place});
  };
  const auto replace = [&] { return insert(write(call, "SequenceErase", {list, place})); };
  if (!op.grows) return replace();
  writing::Block within = call.block({}, [&](const Wires&) { return Wires{replace()}; });
  writing::Block at_end = call.block({}, [&](const Wires&) { return Wires{insert(list)}; });
  return call.target().branch(call, writing::is_below(place, emit(ops::ListLength{}, {list})),
                              std::move(within), std::move(at_end))[0];
}

// Stacks a list in which empty items stand for unset ones. They become zeros in the others' shape.
Wire stack_with_unset_items(Call& call, const ops::ListJoin& op) {
  const Wire count = emit(ops::ListLength{}, {call[0]});
  const auto item_at = [&](Wire place) {
    return write(call, "SequenceAt", {call[0], place}, {},
                 {{op.dtype, op.item.without_symbols()}})[0];
  };
  const auto widest = [&](Wire place, const Wires& now) {
    const Wire own = sizes_of(item_at(place), 0, op.item.rank());
    return writing::Loop::Round{{}, {binary(BinaryFunction::maximum, now[0], own)}};
  };
  const Wire sizes =
      writing::repeat(call, count, {count.integers(least_sizes(op.item))}, {}, widest)[0];
  const Wire zeros = expand(count.constant(Tensor(op.dtype, {})),
                            {reduce(ops::Reduce::Kind::product, sizes, {0}, true)});
  const auto filled_up = [&](Wire place, const Wires&) {
    const Wire flat = reshape(item_at(place), {-1});
    return writing::Loop::Round{{}, {}, {concat({flat, slice(zeros, 0, size_of(flat, 0))}, 0)}};
  };
  const Wire rows = writing::repeat(call, count, {}, {zeros}, filled_up)[0];
  return move_axis(reshape(rows, {unsqueeze(count, {0}), sizes}), 0, op.axis);
}

Wire write_join(Call& call, const ops::ListJoin& op) {
  if (op.stacks && op.item.is_ranked() && !op.item.is_fixed())
    return stack_with_unset_items(call, op);
  // ONNX Runtime raises an error on a sequence of no items, which a loop of no rounds leaves.
  const Wire count = emit(ops::ListLength{}, {call[0]});
  writing::Block joined = call.block({}, [&](const Wires&) {
    return Wires{write(call, "ConcatFromSequence", call.inputs(),
                       {{"axis", op.axis}, {"new_axis", op.stacks}})};
  });
  writing::Block nothing = call.block({}, [&](const Wires&) {
    return Wires{count.constant(Tensor(op.dtype, least_sizes(call.result().shape())))};
  });
  return call.target().branch(call, writing::is_below(count.scalar(0), count), std::move(joined),
                              std::move(nothing))[0];
}

Wire write_get(Call& call, const ops::ListGet& /*op*/) {
  if (const auto rows = match<ops::ListFromTensor>(call[0]))
    return writing::take(rows.inputs[0], 0, place_in(call[1]));
  return write(call, "SequenceAt", {call[0], place_in(call[1])});
}

}  // namespace

void add_sequence_ops(Table& table) {
  table.add<ops::ListCreate>(write_create);
  table.add<ops::ListSet>(write_set);
  table.add<ops::ListGet>(write_get);
  table.add<ops::ListFromTensor>([](Call& call, const ops::ListFromTensor&) {
    require(opset(call) >= 14, "lists of tensors need --opset 14");
    return write(call, "SplitToSequence", call.inputs(), {{"keepdims", 0}});
  });
  table.add<ops::ListLength>([](Call& call, const ops::ListLength&) {
    return write(call, "SequenceLength", call.inputs());
  });
  table.add<ops::ListJoin>(write_join);
  table.add<ops::ListSplice>([](Call& call, const ops::ListSplice&) {
    return call[2] ? write(call, "SequenceInsert", {call[0], call[2], place_in(call[1])})
                   : write(call, "SequenceErase", {call[0], place_in(call[1])});
  });
}

}  // namespace netlift::onnx_writer
