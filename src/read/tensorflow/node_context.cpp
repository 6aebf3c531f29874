#include "read/tensorflow/node_context.h"

#include <algorithm>

#include "base/option.h"
#include "tensor/elements.h"

namespace netlift::tensorflow {

NodeContext::NodeContext(GraphScope& graph_scope, const Body& nodes, int node_index,
                         NodeLocation node_location, EdgeValues operands,
                         const std::set<Edge>& wanted)
    : NodeAttributes(nodes.nodes[node_index]),
      scope(graph_scope),
      body(nodes),
      index(node_index),
      def(nodes.nodes[node_index]),
      location(std::move(node_location)),
      operands_(std::move(operands)),
      is_operand_read_(operands_.size()),
      wanted_(wanted) {}

const EdgeValue& NodeContext::operand(int position) const {
  require(position >= 0 && position < size(), "it has ", size(), " inputs, which are too few");
  is_operand_read_[position] = true;
  return operands_[position];
}

EdgeValues NodeContext::operands(int begin) const {
  EdgeValues values;
  for (int position = begin; position < size(); ++position) values.push_back(operand(position));
  return values;
}

void NodeContext::ignore_operands(int begin, int end) const {
  for (int position = begin; position < std::min(end, size()); ++position)
    is_operand_read_[position] = true;
}

void NodeContext::require_all_read() const {
  Settings::require_all_read(is_redundant);
  for (int position = 0; position < size(); ++position) {
    require(is_operand_read_[position], "its input ", position, " is not supported");
  }
}

Wire NodeContext::operator[](int position) const {
  const EdgeValue& value = operand(position);
  const Wire wire = value.variable == nullptr ? value.wire : scope.read(value).wire;
  require(bool(wire), "input ", position, " is not a tensor");
  return wire;
}

Variable& NodeContext::variable() const {
  Variable* found = operand(0).variable;
  if (found == nullptr) fail("its first input is not a variable");
  return *found;
}

std::vector<Wire> NodeContext::wires(int begin, int end) const {
  std::vector<Wire> result{(*this)[begin]};
  for (int position = begin + 1; position < end; ++position) result.push_back((*this)[position]);
  return result;
}

Axes NodeContext::constant_integers(int position, std::string_view what) const {
  std::optional<Axes> values = (*this)[position].fact().integers();
  if (!values)
    fail("the ", what, " must be known before a run; fixing the inputs' shapes with ",
         option("shapes"), " may do that");
  return *std::move(values);
}

std::int64_t NodeContext::constant_integer(int position, std::string_view what) const {
  const Axes values = constant_integers(position, what);
  require(values.size() == 1, "the ", what, " must be one number, not ", values);
  return values[0];
}

int NodeContext::last_wanted() const {
  const auto after = wanted_.lower_bound({index + 1, Edge::control});
  if (after == wanted_.begin() || std::prev(after)->node != index) return 0;
  return std::max(std::prev(after)->port, 0);
}

Wire NodeContext::scalar(DType dtype, double value) const {
  return constant(filled(dtype, {}, value));
}

}  // namespace netlift::tensorflow
