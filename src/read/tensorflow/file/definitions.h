#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/constant.h"
#include "tensor/shape.h"

// What a file says, free of protobuf and with its names resolved.
namespace netlift::tensorflow {

/// The dtype for one of TensorFlow's type numbers. Strings, handles and a few others have none.
std::optional<DType> dtype_for(std::int64_t type);

/// TensorFlow's name for a type number, such as "DT_STRING".
std::string type_name(std::int64_t type);

/// A single value is held as a list of one.
struct Attribute {
  enum class Kind : std::uint8_t { none, text, integer, real, flag, type, shape, tensor, function };

  std::string name;
  /// An empty list is of no kind.
  Kind kind = Kind::none;
  bool is_list = false;
  /// Flags and types too.
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  /// The names of functions and the elements of a string tensor too.
  std::vector<std::string> texts;
  std::vector<Shape> shapes;
  Constant tensor;
  /// Why a tensor has no Constant.
  std::string problem;
};

/// One of a node's outputs, or only the fact that it has run.
struct Edge {
  static constexpr int control = -1;

  int node = 0;
  int port = 0;

  bool is_control() const { return port == control; }
  auto operator<=>(const Edge&) const = default;
};

/// The most outputs that a node can have.
inline constexpr int most_ports = 1 << 16;

struct Region;

struct NodeDef {
  std::string name;
  std::string op;
  /// The operands, and then the control inputs.
  std::vector<Edge> inputs;
  std::vector<Attribute> attributes;
  /// An input that names no tensor. It is an error only if the node is needed.
  std::optional<std::string> dangling_input;
  /// A function names several of its outputs, and nothing in the file gives their order.
  bool has_unordered_outputs = false;
  /// The two parts of an If or a While that was made from Switch and Merge nodes.
  std::vector<std::shared_ptr<const Region>> regions;

  int operand_count() const;
  bool is_variable() const { return op == "Variable" || op == "VariableV2" || op == "VarHandleOp"; }
  /// Null if there is none.
  const Attribute* attribute(std::string_view wanted) const;
};

/// The nodes of a graph or a function.
struct Body {
  std::deque<NodeDef> nodes;
  std::unordered_map<std::string, int> index;

  /// The tensor that `node`, `node:port` or `^node` names, if the node exists.
  std::optional<Edge> find(std::string_view name) const;
  /// The first edge up from this one that no Identity makes.
  Edge through_identities(Edge edge) const;
  /// Adds a node that has no name in the file, and returns its number.
  int append(NodeDef node);
};

/// The part of a body that computes `results` from `parameters`: a function, a branch or a loop.
struct Region {
  Body* body = nullptr;
  std::vector<Edge> parameters;
  std::vector<Edge> results;
  /// Control edges from nodes that run whichever results are wanted.
  std::vector<Edge> effects;
  /// Control edges from nodes that have run before the region does.
  std::vector<Edge> done;
};

struct Function {
  Body body;
  Region region;
  /// A result that names no tensor.
  std::optional<std::string> dangling_result;
  /// Whether its Switch and Merge nodes have been made into If and While.
  bool is_structured = false;
  /// The numbers of the objects that a TensorFlow 2 SavedModel passes as its last arguments.
  std::vector<int> captured_objects;
};

struct SignatureTensor {
  /// Empty for a sparse or a ragged tensor.
  std::string name;
  std::int64_t type = 0;
  Shape shape;
};

struct Signature {
  std::map<std::string, SignatureTensor> inputs;
  std::map<std::string, SignatureTensor> outputs;
};

/// The numbers of the objects that a Python object holds, by the names under which it does.
using ObjectChildren = std::map<std::string, int>;

/// A graph with what its container says about it. Regions point into it, so it stays where it is.
struct Definitions {
  Body body;
  std::map<std::string, Function> functions;
  std::map<std::string, Signature> signatures;
  /// The graph's tags with commas between them, such as "gpu,serve".
  std::string tags;
  std::string restore_op;
  /// What a SavedModel runs once its variables are restored; empty if nothing.
  std::string main_op;
  /// Each local variable with the op that initialises it.
  std::vector<std::pair<std::string, std::string>> local_variables;
  /// Those of a TensorFlow 2 SavedModel. The first is the root.
  std::vector<ObjectChildren> objects;
  std::string version;
  /// The version of the graph's format; 0 in the oldest files.
  int producer = 0;

  /// The function that a PartitionedCall runs; null for another node.
  const Function* callee_of(const NodeDef& node) const;
};

}  // namespace netlift::tensorflow
