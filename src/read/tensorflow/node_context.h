#pragma once

#include <set>
#include <string_view>

#include "base/fail.h"
#include "read/tensorflow/attributes.h"
#include "read/tensorflow/translation.h"

namespace netlift::tensorflow {

/// What an op's translation sees of one node: `node[0]` is its first operand. It records which
/// operands and attributes were read, so that a node with one that nothing read can be refused.
class NodeContext : public NodeAttributes {
 public:
  NodeContext(GraphScope& graph_scope, const Body& nodes, int node_index,
              NodeLocation node_location, EdgeValues operands, const std::set<Edge>& wanted);

  GraphScope& scope;
  const Body& body;
  /// The node's index in `body`.
  const int index;
  const NodeDef& def;
  const NodeLocation location;

  int size() const { return static_cast<int>(operands_.size()); }
  /// All operands, without marking them as read. It is for code that applies to every op.
  const EdgeValues& peek_operands() const { return operands_; }
  /// The operands from `begin` on, for an op that takes any number.
  EdgeValues operands(int begin = 0) const;
  /// An operand as it arrived, which may be a variable rather than its value. Fails if it is
  /// missing.
  const EdgeValue& operand(int position) const;
  /// An operand's tensor or list. For a variable, that is its current value.
  Wire operator[](int position) const;
  /// The variable that the first operand refers to. Fails if it is not a variable.
  Variable& variable() const;
  std::vector<Wire> wires(int begin, int end) const;

  /// The elements of an integer operand that must be constant. `what` names it in errors.
  Axes constant_integers(int position, std::string_view what) const;
  std::int64_t constant_integer(int position, std::string_view what) const;

  /// Marks operands as read, because they cannot change the result. The range may extend past the
  /// last one.
  void ignore_operands(int begin, int end) const;
  /// Fails if an operand or an attribute has been neither read nor ignored.
  void require_all_read() const;

  /// True if something reads this output.
  bool wants(int port) const { return wanted_.contains({index, port}); }
  /// The last output that something reads, or 0.
  int last_wanted() const;

  Wire constant(const Constant& value) const {
    return {scope.graph, scope.graph.add_constant(value)};
  }
  Wire scalar(DType dtype, double value) const;

 private:
  EdgeValues operands_;
  mutable std::vector<bool> is_operand_read_;
  const std::set<Edge>& wanted_;
};

}  // namespace netlift::tensorflow
