#pragma once

#include <map>
#include <set>
#include <string_view>

#include "base/fail.h"
#include "read/tensorflow/attributes.h"
#include "read/tensorflow/translation.h"

namespace netlift::tensorflow {

/// One node as the function that translates its op sees it. `call[0]` is its first operand.
class Call : public Attributes {
 public:
  Call(Frame& graph_frame, const Body& nodes, int node_number, Caller place, Items operands,
       const std::set<Edge>& wanted);

  Frame& frame;
  const Body& body;
  const int number;
  const NodeDef& node;
  /// This node as the caller of its regions.
  const Caller caller;

  int size() const { return static_cast<int>(items_.size()); }
  /// The operands, for code that looks at any node. This does not count as reading them.
  const Items& items() const { return items_; }
  /// The operands from `begin` on, for an op that takes any number.
  Items operands(int begin = 0) const;
  /// An operand as it came, which may be a variable. Fails if there is no such operand.
  const Item& item(int index) const;
  /// An operand's tensor or list.
  Wire operator[](int index) const;
  /// The variable that the first operand stands for. Fails if it is none.
  Variable& variable() const;
  std::vector<Wire> wires(int begin, int end) const;

  /// The elements of an integer operand that must be constant. `what` names it in errors.
  Axes known(int index, std::string_view what) const;
  std::int64_t known_number(int index, std::string_view what) const;

  /// For operands that cannot change the result. Those that the node lacks are passed over.
  void ignore_operands(int begin, int end) const;
  /// Fails if an operand or an attribute has been neither read nor ignored.
  void require_all_read() const;

  /// True if something reads this output.
  bool wants(int port) const { return wanted_.contains({number, port}); }
  /// The last output that something reads, or 0.
  int last_wanted() const;

  Wire constant(const Constant& value) const {
    return {frame.graph, frame.graph.add_constant(value)};
  }
  Wire scalar(DType dtype, double value) const;

 private:
  Items items_;
  mutable std::vector<bool> is_operand_read_;
  const std::set<Edge>& wanted_;
};

/// Emits the operators for one op. It fails, with the reason, if it cannot.
class Translator {
 public:
  Translator(Wire (*one_output)(Call&)) : one_(one_output) {}
  Translator(Items (*outputs)(Call&)) : several_(outputs) {}

  Items operator()(Call& call) const {
    return one_ != nullptr ? Items{one_(call)} : several_(call);
  }

 private:
  Wire (*one_)(Call&) = nullptr;
  Items (*several_)(Call&) = nullptr;
};

/// Ops by name. Each file in ops/ has one table.
using Table = std::map<std::string_view, Translator>;

/// The translator for this node's op, which may be one of the file's functions. Null if none.
const Translator* translator_for(const Call& call);

}  // namespace netlift::tensorflow
