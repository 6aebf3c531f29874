#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/option.h"
#include "compose/wire.h"
#include "netlift/options.h"
#include "passes/match.h"
#include "tensor/extents.h"
#include "write/common/program.h"

// Translates a graph, node by node, into the operators of a target format. "Node" means one of
// netlift's own, and "op" a TargetOp.
namespace netlift::write {

using passes::is_constant;
using passes::Match;
using passes::match;
using Wires = std::vector<Wire>;

class NodeWriter;
class Translator;

template <class... Operators>
bool is_one_of(const Op& op) {
  return ((op.as<Operators>() != nullptr) || ...);
}

std::vector<Value> values_of(const Wires& wires);

/// A while loop to be written. Its body may read any value of the enclosing blocks.
struct Loop {
  /// What the body computes.
  struct Iteration {
    /// Whether another iteration follows.
    Wire continues;
    Wires carried;
    /// Values that are stacked over all iterations, like ONNX's scan outputs.
    Wires collected;
  };

  /// Whether there is a first iteration.
  Wire initial_condition;
  /// The initial values of the loop-carried variables.
  Wires carried;
  /// For each carried variable, a shape that holds in every iteration.
  std::vector<Shape> shapes;
  /// For each collected value, any value of the same dtype and shape.
  Wires collected_like;
  std::function<Iteration(const Wires& carried)> body;
};

/// The operators of a format that graphs are written in.
class TargetDialect {
 public:
  virtual ~TargetDialect() = default;

  /// The format's name in error messages.
  virtual std::string name() const = 0;
  /// The dtype in which the target computes `op` on elements of `dtype`.
  virtual DType compute_dtype(const Op& op, DType dtype) const = 0;
  /// Writes the node and returns its outputs, or returns nothing to have it decomposed.
  virtual Wires translate(NodeWriter& node) const = 0;
  /// Writes a loop. Returns the final carried values, then the collected ones, each stacked.
  virtual Wires loop(NodeWriter& node, const Loop& loop) const = 0;
  /// Writes an if-else whose outputs have the dtypes and shapes of the node's.
  virtual Wires branch(NodeWriter& node, Wire condition, Block then_block,
                       Block else_block) const = 0;
  /// Two ops without operands, for the translator to fill in.
  virtual TargetOp identity() const = 0;
  virtual TargetOp cast_from_float16() const = 0;
};

/// The node that is being translated, and the means to write its translation.
///
/// A translation may add the target's ops with `write_op`, and netlift's own operators with
/// compose/wire.h, which are then translated in turn. Ops that end up unused are dropped. So to
/// fuse with the op before it, a translation writes a new op that replaces both, and the old one
/// goes.
class NodeWriter {
 public:
  NodeWriter(Translator& translator, const Node& node);

  const Op& op() const { return node_.op; }
  const TargetDialect& target() const;
  const Wires& inputs() const { return inputs_; }
  /// One of the node's inputs, or no value if it is absent.
  Wire operator[](std::size_t index) const {
    return index < inputs_.size() ? inputs_[index] : Wire();
  }
  /// One of the node's outputs. It serves to look up the dtype and shape, and is not an operand.
  Wire result(std::size_t index = 0) const;
  std::vector<Fact> result_facts() const;

  /// Adds an op whose outputs have the dtypes and shapes of `results`, or reuses an equal op.
  Wires write_op(TargetOp op, const Wires& inputs, const std::vector<Fact>& results);
  /// A block with these inputs, which holds the ops that `build` adds and the outputs it returns.
  Block block(const std::vector<Fact>& inputs, const std::function<Wires(const Wires&)>& build);
  /// A kernel or a table at the precision that was asked for: as it is, or stored as float16 and
  /// cast back.
  Wire weight(Wire values);
  /// Adds a line to TargetProgram::notes, once.
  void note(std::string line);

  /// The op of the current block that computes x, and its inputs. If there is none, the op's type
  /// is empty.
  std::pair<TargetOp, Wires> producer(Wire x) const;
  /// x, then the value that its translation replaced it by, then that one's replacement, and so on.
  Wires replacements(Wire x) const;
  /// One of the model's own inputs. What depends on it cannot be folded when the model is loaded.
  Wire model_input() const;
  /// How many nodes read x.
  int uses(Wire x) const;

  /// Translates the nodes that were added since the last call. `kept` are the values among them
  /// that the caller goes on to read.
  void translate_new_nodes(const Wires& kept);

 private:
  Translator& translator_;
  const Node& node_;
  Wires inputs_;
  std::size_t next_node_;
  std::size_t next_value_;
};

/// For each of netlift's operators, a function that translates it. The function returns a Wire or
/// Wires, which is empty if it cannot handle this node.
class TranslationTable {
 public:
  template <Operator T, class Function>
  void add(Function function) {
    functions_[T::name] = [function](NodeWriter& node) -> Wires {
      auto outputs = function(node, *node.op().as<T>());
      if constexpr (std::is_same_v<decltype(outputs), Wire>) {
        return outputs ? Wires{outputs} : Wires{};
      } else {
        return outputs;
      }
    };
  }

  /// Adds each function for the operator that its second parameter names.
  template <class... Results, Operator... Operators>
  void add_each(Results (*... functions)(NodeWriter&, const Operators&)) {
    (add<Operators>(functions), ...);
  }

  Wires operator()(NodeWriter& node) const {
    const auto found = functions_.find(node.op().name());
    return found == functions_.end() ? Wires{} : found->second(node);
  }

 private:
  std::map<std::string_view, std::function<Wires(NodeWriter&)>> functions_;
};

/// The dtype of the elements that a node computes on.
DType element_dtype(const NodeWriter& node);

/// The node's outputs, computed in `dtype` and cast back. `dtype` must hold every value of the
/// node's own, or be int64 for a node on uint64.
Wires computed_in(const NodeWriter& node, DType dtype);

/// True for an operator, such as division, that cannot compute uint64 on its bits as int64.
bool needs_unsigned_kernel(const Op& op);

/// x, clipped to the range of `dtype` before a cast from floats to integers, since netlift's casts
/// saturate and the targets' wrap around. Wide integers, whose bounds x's dtype cannot hold, are
/// left unclipped: those above 16 bits, or above 32 from float64.
Wire saturated_for(DType dtype, Wire x);

/// Translates a graph that has no states. Fails with a list of every node that the outputs need and
/// the target cannot express.
TargetProgram translate_graph(Graph graph, const TargetDialect& target, Precision precision);

}  // namespace netlift::write
