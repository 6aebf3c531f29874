#include "write/common/packed_lists.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "ops/control_flow.h"
#include "ops/lists.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

// Infers the dtype and rank of each list's items from the nodes that read or write it. Lists that
// flow into each other, as through a loop, form one set of a union-find and share the answer.
class ItemTypes {
 public:
  explicit ItemTypes(const Graph& graph) {
    visit(graph);
    for (const auto& [list, item] : seen_) {
      const auto [known, is_new] = items_.emplace(root(list), item);
      if (!known->second.shape.is_ranked()) known->second = item;
    }
  }

  const Fact& of(const Graph& graph, Value list) {
    const auto found = items_.find(root({&graph, list}));
    require(found != items_.end() && found->second.shape.is_ranked(),
            "the rank of a list's items is not known");
    return found->second;
  }

 private:
  using List = std::pair<const Graph*, Value>;

  List root(List list) {
    while (parents_.contains(list)) list = parents_[list];
    return list;
  }

  void join(const List& a, const List& b) {
    if (a.first->dtype(a.second) == DType::list && root(a) != root(b))
      parents_.emplace(root(a), root(b));
  }

  void visit_subgraphs(const Graph& graph, const Node& node) {
    const auto* loop = node.op.as<ops::While>();
    for (const Subgraph& inner : node.op.subgraphs()) {
      visit(*inner);
      for (std::size_t place = loop != nullptr ? 0 : 1; const Port& input : inner->inputs())
        join({inner.get(), input.value}, {&graph, node.inputs[place++]});
      if (loop != nullptr && inner == loop->condition) continue;
      for (std::size_t place = 0; place < node.outputs.size(); ++place) {
        const List output{&graph, node.outputs[place]};
        join(output, {inner.get(), inner->outputs()[place].value});
        if (loop != nullptr) join(output, {&graph, node.inputs[place]});
      }
    }
  }

  void visit(const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (!node.op.traits().takes_lists || node.inputs.empty()) continue;
      visit_subgraphs(graph, node);
      const List operand{&graph, node.inputs[0]};
      const List result{&graph, node.outputs[0]};
      if (const auto* get = node.op.as<ops::ListGet>())
        seen_.push_back({operand, {get->dtype, get->item}});
      if (const auto* all = node.op.as<ops::ListJoin>())
        seen_.push_back({operand, {all->dtype, all->item}});
      if (node.op.as<ops::ListFromTensor>() != nullptr) {
        const Fact& rows = graph.fact(node.inputs[0]);
        if (rows.shape.is_ranked())
          seen_.push_back({result, {rows.dtype, rows.shape.part(1, rows.shape.rank())}});
      }
      if (node.op.as<ops::ListSet>() == nullptr && node.op.as<ops::ListSplice>() == nullptr)
        continue;
      join(result, operand);
      if (node.inputs.size() > 2 && node.inputs[2])
        seen_.emplace_back(operand, graph.fact(node.inputs[2]));
    }
  }

  std::map<List, List> parents_;
  std::vector<std::pair<List, Fact>> seen_;
  std::map<List, Fact> items_;
};

// A list as two tensors. `elements` holds the items' elements end to end. `table` has a row for
// each item: its number of elements, 1 if it is set, and its sizes; an unset item's row is all
// zeros.
//
// Both start with a sentinel item of a single zero. Unset items are read from it, and it keeps the
// tensors from being empty, which Paddle 2.6 cannot handle.
struct PackedList {
  Wire elements;
  Wire table;

  // The column of the table at which an item's sizes begin.
  static constexpr int first_size = 2;

  static std::vector<Fact> facts(const Fact& item) {
    return {{item.dtype, Shape::unknown(1)},
            {DType::int64, {Dim::unknown(), first_size + item.shape.rank()}}};
  }

  static PackedList empty(Wire like, DType dtype, int rank) {
    Axes row(first_size + rank);
    row[0] = 1;
    return {like.constant(Tensor(dtype, {1})), unsqueeze(like.integers(row), {0})};
  }

  static Wire row_for(Wire sizes) {
    const Wire one = sizes.integers({1});
    const Wire count = reduce(Reduction::product, concat({one, sizes}, 0), {0}, true);
    return unsqueeze(concat({count, one, sizes}, 0), {0});
  }

  Wire length() const { return size_of(table, 0) - 1; }
  Wire column(int index) const { return pick(table, 1, index); }
  Wire largest_sizes() const { return slice(reduce(Reduction::max, table, {0}), 0, first_size); }

  // Where the elements of the item at `place` begin.
  Wire offset(Wire place) const { return sum(slice(column(0), 0, 0, place + 1), {0}, true); }

  PackedList with_unset(Wire count) const {
    return {elements, concat({table, expand(table.scalar(0), {count, size_of(table, 1)})}, 0)};
  }

  // The list with the items from `begin` up to `end` replaced by `item`, or removed if that is
  // absent.
  PackedList replaced(Wire begin, Wire end, Wire item) const {
    const auto spliced = [](Wire x, Wire from, Wire to, Wire middle) {
      Wires parts{slice(x, 0, 0, from), slice(x, 0, to)};
      if (middle) parts.insert(parts.begin() + 1, middle);
      return concat(parts, 0);
    };
    return {
        spliced(elements, offset(begin), offset(end), item ? reshape(item, {-1}) : item),
        spliced(table, begin + 1, end + 1, item ? row_for(sizes_of(item, 0, item.rank())) : item)};
  }
};

// `sizes` with constants wherever the declared shape has numbers, so that those stay known.
Wire refined_sizes(Wire sizes, const Shape& declared) {
  if (!declared.is_ranked()) return sizes;
  std::vector<Size> parts;
  for (int axis = 0; axis < declared.rank(); ++axis) {
    const Dim& size = declared[axis];
    parts.push_back(size.is_number() ? Size(size.number()) : slice(sizes, 0, axis, axis + 1));
  }
  return size_list(sizes, parts);
}

Wire packed_item(const PackedList& list, Wire place, const ops::ListGet& op) {
  const Wire row = take_nonnegative(list.table, as_scalar(place) + 1);
  const Wire is_set = slice(row, 0, 1, 2);
  const Wire sizes = slice(row, 0, PackedList::first_size) + (1 - is_set) * list.largest_sizes();
  const Wire shape = refined_sizes(sizes, op.item);
  const Wire count = pick(PackedList::row_for(shape), 1, 0);
  return reshape(take_nonnegative(list.elements, (arange(count) + list.offset(place)) * is_set),
                 {shape});
}

Wire packed_join(const PackedList& list, const ops::ListJoin& op) {
  const Wire sizes = refined_sizes(list.largest_sizes(), op.item);
  const int rank = static_cast<int>(sizes.shape()[0].number());
  const int axis = resolve_axis(op.axis, op.stacks ? rank + 1 : rank);
  const Wire all = slice(list.elements, 0, 1);
  if (!op.stacks && !(op.item.is_ranked() && op.item[axis].is_number())) {
    require(axis == 0, "items of different sizes are joined only along their first axis");
    const Wire total = sum(list.column(PackedList::first_size), {0}, true);
    return reshape(all, {total, slice(sizes, 0, 1)});
  }
  const Wire is_set = slice(list.column(1), 0, 1);
  const Wire zeros =
      expand(all.constant(Tensor(all.dtype(), {})), {pick(PackedList::row_for(sizes), 1, 0)});
  const Wire count = sum(list.column(1), {0}, true) + 1;
  const Wire rows = cumulative_sum(is_set, 0) * is_set;
  const Wire stacked =
      move_axis(take_nonnegative(reshape(concat({zeros, all}, 0), {count, sizes}), rows), 0, axis);
  return op.stacks ? stacked : merge_axes(stacked, axis, axis + 2);
}

class ListPacker {
 public:
  explicit ListPacker(const Graph& graph) : types_(graph) {}

  Graph packed(const Graph& source) {
    Graph graph;
    // For each value of the source, its copy, or the two tensors that replace a list.
    std::map<Value, Wires> copies;
    const auto copy_of = [&](Value value) -> const Wires& {
      if (!copies.contains(value))
        copies[value] = {value ? Wire(graph, graph.add_constant(source.fact(value).constant))
                               : Wire()};
      return copies[value];
    };
    for (const auto& [name, value] : source.inputs()) {
      const bool is_list = source.dtype(value) == DType::list;
      for (const Fact& fact : is_list ? PackedList::facts(types_.of(source, value))
                                      : std::vector{source.fact(value)}) {
        Wires& parts = copies[value];
        parts.emplace_back(
            graph, graph.add_input(parts.empty() ? name : name + "/table", fact.dtype, fact.shape));
      }
    }
    for (const Node& node : source.nodes()) {
      Wires inputs;
      for (const Value input : node.inputs)
        std::ranges::copy(copy_of(input), std::back_inserter(inputs));
      graph.set_origin(node.origin);
      const Wires results = packed_node(graph, source, node, inputs);
      for (auto next = results.begin(); const Value output : node.outputs) {
        const int count = source.dtype(output) == DType::list ? 2 : 1;
        copies[output].assign(next, next + count);
        next += count;
      }
    }
    for (const auto& [name, value] : source.outputs()) {
      const Wires& parts = copy_of(value);
      graph.add_output(name, parts[0].value());
      if (parts.size() > 1) graph.add_output(name + "/table", parts[1].value());
    }
    return graph;
  }

 private:
  Wires packed_node(Graph& graph, const Graph& source, const Node& node, const Wires& inputs) {
    const auto inner = [&](const Subgraph& subgraph) {
      return std::make_shared<const Graph>(packed(*subgraph));
    };
    const auto add = [&](Op op) {
      return passes::wires(graph, graph.add_node(std::move(op), values_of(inputs)));
    };
    const Op& op = node.op;
    if (const auto* fork = op.as<ops::If>())
      return add(ops::If{inner(fork->then_branch), inner(fork->else_branch)});
    if (const auto* loop = op.as<ops::While>())
      return add(ops::While{inner(loop->condition), inner(loop->body)});
    const bool gives_list = source.dtype(node.outputs[0]) == DType::list;
    if (inputs.size() == node.inputs.size() && !gives_list) return add(op);
    if (gives_list) {
      const PackedList list = changed_list(op, inputs, types_.of(source, node.outputs[0]));
      return {list.elements, list.table};
    }
    const PackedList list{inputs[0], inputs[1]};
    if (const auto* get = op.as<ops::ListGet>())
      return {packed_item(list, as_list(inputs[2]), *get)};
    if (const auto* all = op.as<ops::ListJoin>()) return {packed_join(list, *all)};
    require(op.as<ops::ListLength>() != nullptr, node, " takes a list");
    return {as_scalar(list.length())};
  }

  static PackedList changed_list(const Op& op, const Wires& inputs, const Fact& item) {
    const PackedList none = PackedList::empty(inputs[0], item.dtype, item.shape.rank());
    if (op.as<ops::ListCreate>() != nullptr) return none.with_unset(as_list(inputs[0]));
    if (op.as<ops::ListFromTensor>() != nullptr) {
      const Wire x = inputs[0];
      const Wire rows = expand(PackedList::row_for(sizes_of(x, 1, x.rank())), {size_of(x, 0), 1});
      return {concat({none.elements, reshape(x, {-1})}, 0), concat({none.table, rows}, 0)};
    }
    const auto* set = op.as<ops::ListSet>();
    require(set != nullptr || op.as<ops::ListSplice>() != nullptr, "a list is made during the run");
    PackedList list{inputs[0], inputs[1]};
    const Wire place = as_list(inputs[2]);
    const Wire given = inputs.size() > 3 ? inputs[3] : Wire();
    if (set != nullptr && set->grows)
      list = list.with_unset(maximum(place + 1 - list.length(), place.scalar(0)));
    return list.replaced(place, set == nullptr && given ? place : place + 1, given);
  }

  ItemTypes types_;
};

}  // namespace

Graph with_packed_lists(const Graph& graph) { return ListPacker(graph).packed(graph); }

}  // namespace netlift::write
