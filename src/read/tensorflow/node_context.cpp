#include "read/tensorflow/node_context.h"

#include <algorithm>

#include "tensor/elements.h"

namespace netlift::tensorflow {

Call::Call(Frame& graph_frame, const Body& nodes, int node_number, Caller place, Items operands,
           const std::set<Edge>& wanted)
    : Attributes(nodes.nodes[node_number]),
      frame(graph_frame),
      body(nodes),
      number(node_number),
      node(nodes.nodes[node_number]),
      caller(std::move(place)),
      items_(std::move(operands)),
      is_operand_read_(items_.size()),
      wanted_(wanted) {}

const Item& Call::item(int index) const {
  require(index >= 0 && index < size(), "it has ", size(), " inputs, which are too few");
  is_operand_read_[index] = true;
  return items_[index];
}

Items Call::operands(int begin) const {
  Items items;
  for (int index = begin; index < size(); ++index) items.push_back(item(index));
  return items;
}

void Call::ignore_operands(int begin, int end) const {
  for (int index = begin; index < std::min(end, size()); ++index) is_operand_read_[index] = true;
}

void Call::require_all_read() const {
  Attributes::require_all_read();
  for (int index = 0; index < size(); ++index) {
    require(is_operand_read_[index], "its input ", index, " is not supported");
  }
}

Wire Call::operator[](int index) const {
  const Item& operand = item(index);
  const Wire wire = operand.variable == nullptr ? operand.wire : frame.read(operand).wire;
  require(bool(wire), "input ", index, " is not a tensor");
  return wire;
}

Variable& Call::variable() const {
  Variable* found = item(0).variable;
  if (found == nullptr) fail("its first input is not a variable");
  return *found;
}

std::vector<Wire> Call::wires(int begin, int end) const {
  std::vector<Wire> result{(*this)[begin]};
  for (int index = begin + 1; index < end; ++index) result.push_back((*this)[index]);
  return result;
}

Axes Call::known(int index, std::string_view what) const {
  std::optional<Axes> values = (*this)[index].fact().integers();
  if (!values)
    fail("the ", what,
         " must be known before a run; fixing the inputs' shapes with --shape may do that");
  return *std::move(values);
}

std::int64_t Call::known_number(int index, std::string_view what) const {
  const Axes values = known(index, what);
  require(values.size() == 1, "the ", what, " must be one number, not ", values);
  return values[0];
}

int Call::last_wanted() const {
  const auto after = wanted_.lower_bound({number + 1, Edge::control});
  if (after == wanted_.begin() || std::prev(after)->node != number) return 0;
  return std::max(std::prev(after)->port, 0);
}

Wire Call::scalar(DType dtype, double value) const { return constant(filled(dtype, {}, value)); }

}  // namespace netlift::tensorflow
