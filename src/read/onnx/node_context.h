#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "compose/wire.h"
#include "read/common/settings.h"
#include "read/onnx/attribute_view.h"
#include "read/onnx/definitions.h"

namespace netlift::onnx {

/// The value of a node's input or output. An omitted input, or an ONNX optional that holds nothing,
/// has no wire.
struct Operand : Wire {
  Operand() = default;
  Operand(Wire wire, Fact items = {}) : Wire(wire), item_type(std::move(items)) {}

  /// The same value on another wire, such as the input through which a subgraph receives it.
  Operand as(Wire wire) const {
    Operand other = *this;
    static_cast<Wire&>(other) = wire;
    other.unrounded = {};
    return other;
  }

  /// For a sequence, the dtype of its items and what their shapes have in common.
  Fact item_type;
  /// The value depends on an unsupported node whose output type the file does not declare. Its
  /// dtype is only a guess, so no operator may be chosen by it.
  bool has_guessed_type = false;
  /// For a float16 or bfloat16 result, the float32 value that it was rounded from. The next node
  /// that computes in float32 continues from that value, as ONNX Runtime does on a CPU.
  Wire unrounded;
};

using Operands = std::vector<Operand>;
/// The values that a graph's nodes can read, by name.
using Scope = std::map<std::string, Operand>;

/// Thrown by an operator's translation when it needs a size or a value that is not known until the
/// run. The node then becomes an ops::Deferred, which translates it again once more is known.
struct NotKnownYet : Error {
  NotKnownYet() : Error("an operand is not known before the run", ErrorKind::unsupported) {}
};

/// These return a size or the elements of a constant, and throw NotKnownYet if those depend on the
/// run.
std::int64_t known_size(const Dim& size);
std::vector<std::int64_t> known_sizes(const Shape& shape);
Axes known_integers(Wire x);
std::vector<double> known_numbers(Wire x);
std::int64_t known_integer(Wire x);
double known_number(Wire x);

/// What a node says apart from its inputs. A deferred node keeps a copy.
struct NodeSettings {
  std::int64_t opset;
  Attributes attributes;
  /// For each output, whether the file gives it a name. One without a name is not computed.
  std::vector<bool> wanted;
};

/// What an operator's translation sees of one node: `node[0]` is its first input. It records which
/// inputs and attributes were read, so that a node with one that nothing read can be refused.
class NodeContext : public Settings<AttributeView> {
 public:
  /// Adds a subgraph's nodes to `graph`, given its inputs and the outer values that it reads.
  using SubgraphReader =
      std::function<Operands(const GraphDef&, Graph& graph, const Operands&, const Scope&)>;

  NodeContext(Graph& graph, const NodeSettings& settings, Operands inputs);

  std::int64_t opset() const { return settings_.opset; }
  Graph& graph() const { return graph_; }
  Wire constant(const Constant& values) const { return {graph_, graph_.add_constant(values)}; }
  /// An int64 scalar.
  Wire index(std::int64_t value) const { return constant(Tensor::of<std::int64_t>({}, {value})); }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  /// Fails if the input is absent.
  Operand operator[](int index);
  /// No wire if the input is absent.
  Operand optional(int index);
  /// The inputs from `first` on.
  std::vector<Wire> inputs(int first = 0);
  /// A list of integers that is an attribute before the opset `since` and an input from then on,
  /// such as Squeeze's axes. No wire if it is absent.
  Wire attribute_or_input(std::string_view attribute, int input, std::int64_t since);

  int output_count() const { return static_cast<int>(settings_.wanted.size()); }
  bool wants(int output) const { return output < output_count() && settings_.wanted[output]; }
  /// Declares the outputs' types for the case that the node is deferred, so call it before anything
  /// that may throw NotKnownYet. By default they have the first input's dtype and an unknown rank.
  /// `items` is the type of the items of an output that is a sequence.
  void declare_outputs(std::vector<Fact> outputs, Fact items = {});

  /// An attribute that names an element type. UNDEFINED counts as absent.
  DType dtype(std::string_view name, std::optional<DType> fallback = {});
  Constant tensor(std::string_view name) { return get(name, &AttributeView::tensor); }
  const GraphDef& subgraph(std::string_view name) { return *get(name, &AttributeView::graph); }

  /// Fails if an attribute or an input was not read, because it might change the result.
  void require_all_read() const;

  std::vector<Fact> declared_outputs;
  Fact declared_items;
  /// For a node with subgraphs: the outer values that they read, and the function that reads one.
  Scope captured;
  SubgraphReader read_subgraph;

 private:
  Graph& graph_;
  const NodeSettings& settings_;
  Operands inputs_;
  std::vector<bool> read_inputs_;
};

}  // namespace netlift::onnx
