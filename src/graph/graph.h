#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/op.h"

namespace netlift {

/// A tensor in one graph. The default is no value, as for an absent optional input.
struct Value {
  std::int32_t index = -1;

  explicit operator bool() const { return index >= 0; }
  auto operator<=>(const Value&) const = default;
};

/// The layer or node in the model's file from which a graph node was made. Errors name it.
struct Origin {
  std::string noun;  // What the format calls it: "layer", "node" or "op".
  std::string name;
  std::string type;
  /// Set for a node inside an ONNX branch or loop, which a model does not list among its layers.
  /// It is the layer that holds the node. Only profiles show such a node by its own name.
  std::shared_ptr<const Origin> owner;

  const Origin& layer() const { return owner ? *owner : *this; }
};

/// Formats an origin's layer like `layer "conv2" (Conv2D)`.
std::string to_string(const Origin& origin);

/// One application of an operator.
struct Node {
  Op op;
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  std::shared_ptr<const Origin> origin;
};

/// How an error names a node: by its origin, or else by its operator.
std::string to_string(const Node& node);

/// A named input or output.
struct Port {
  std::string name;
  Value value;
};

/// A value that a session carries from one run to the next.
struct State {
  std::string name;
  Constant initial;
  Value current;
  Value next;
};

/// A dataflow graph that only grows.
///
/// A node can read only values that exist, so nodes are always in execution order and there is no
/// cycle. Each value's Fact is inferred as it is added. References into a graph stay valid while it
/// grows. To change one, see rewrite.h.
class Graph {
 public:
  /// An unknown size becomes a symbol named after the input.
  Value add_input(std::string name, DType dtype, const Shape& shape);
  Value add_constant(const Constant& constant);
  /// Returns the node's outputs. Fails, and adds nothing, if the inputs do not suit the operator.
  const std::vector<Value>& add_node(Op op, std::vector<Value> inputs);
  /// `add_node` for an operator with one output.
  Value add(Op op, std::vector<Value> inputs) {
    return add_node(std::move(op), std::move(inputs))[0];
  }
  void add_output(std::string name, Value value);

  /// Adds a state and returns its value at the start of a run. The state keeps that value for the
  /// next run too, unless `update_state` names a new one.
  Value add_state(std::string name, const Constant& initial);
  /// The same for a state whose shape may have free sizes. `initial` is then empty along those.
  Value add_state(std::string name, const Constant& initial, const Shape& shape);
  void update_state(Value current, Value next);

  /// Drops the inputs that `is_dropped` picks. No output may depend on them.
  void drop_inputs(const std::function<bool(const Port&)>& is_dropped);

  /// Makes each state one more input and one more output, after the others.
  void turn_states_into_ports();

  /// A graph of some of this one's nodes, in order. `inputs` are all that they read from outside,
  /// constants aside. Facts are copied and not inferred, so the excerpt knows all that this graph
  /// does about free sizes. No node may be added to it.
  Graph excerpt(std::span<const Node* const> nodes, std::span<const Value> inputs,
                std::span<const Value> outputs) const;

  /// The origin of the nodes added from now on.
  void set_origin(std::shared_ptr<const Origin> origin) { origin_ = std::move(origin); }
  const std::shared_ptr<const Origin>& origin() const { return origin_; }

  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }
  const std::vector<State>& states() const { return states_; }
  const std::deque<Node>& nodes() const { return nodes_; }
  /// Values are numbered from 0 up to this.
  std::size_t value_count() const { return values_.size(); }

  const Fact& fact(Value value) const { return values_.at(value.index).fact; }
  DType dtype(Value value) const { return fact(value).dtype; }
  const Shape& shape(Value value) const { return fact(value).shape; }
  /// The node that computes the value; null for an input, a state or a plain constant.
  const Node* producer(Value value) const;
  /// The multiply-adds of a node's matrix products; unknown if an input's rank is unknown.
  Dim macs(const Node& node) const;

 private:
  struct Entry {
    Fact fact;
    std::int32_t producer = -1;
  };

  Value add_value(Fact fact, const std::string& name, std::int32_t producer = -1);
  std::vector<const Fact*> facts_of(const std::vector<Value>& values) const;

  std::deque<Entry> values_;
  std::deque<Node> nodes_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<State> states_;
  std::shared_ptr<const Origin> origin_;
};

/// The number of uses of each value, indexed by Value::index. Only uses that lead to a graph output
/// count, directly or through a state, so a dead value has 0.
std::vector<int> count_uses(const Graph& graph);

/// True if any of the node's outputs is used, according to `count_uses`.
bool is_live(const Node& node, const std::vector<int>& uses);

}  // namespace netlift
