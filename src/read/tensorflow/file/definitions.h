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
#include "netlift/error.h"
#include "tensor/shape.h"

// The contents of a TensorFlow file as plain structs, without protobuf, and with the names of nodes
// resolved to indices.
namespace netlift::tensorflow {

/// The dtype for one of TensorFlow's type numbers. Strings, handles and a few others have none.
std::optional<DType> dtype_for(std::int64_t type);
/// The same, but it fails for a type that netlift lacks.
DType dtype_from(std::int64_t type);

/// TensorFlow's name for a type number, such as "DT_STRING".
std::string type_name(std::int64_t type);

/// One of a node's attributes. A single value is stored as a list of one.
struct Attribute {
  enum class Kind : std::uint8_t { none, text, integer, real, flag, type, shape, tensor, function };

  std::string name;
  /// An empty list has the kind `none`, because the file does not say what it is a list of.
  Kind kind = Kind::none;
  bool is_list = false;
  /// Also holds flags and type numbers.
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  /// Also holds the names of functions, and the elements of a string tensor.
  std::vector<std::string> texts;
  std::vector<Shape> shapes;
  Constant tensor;
  /// Why `tensor` could not be decoded. It is reported only if the node is needed.
  std::optional<Error> error;
};

/// A node's output, or a control edge, which carries no data and only says that the node has run.
struct Edge {
  static constexpr int control = -1;

  int node = 0;
  int port = 0;

  bool is_control() const { return port == control; }
  auto operator<=>(const Edge&) const = default;
};

/// The most outputs that a node can have.
inline constexpr int max_ports = 1 << 16;

struct Region;

struct NodeDef {
  std::string name;
  std::string op;
  /// The operands, and then the control inputs.
  std::vector<Edge> inputs;
  std::vector<Attribute> attributes;
  /// An input that names no tensor. It is an error only if the node is needed.
  std::optional<std::string> dangling_input;
  /// A function refers to several outputs of this node by name, and nothing in the file says which
  /// port each name is.
  bool has_unordered_outputs = false;
  /// For an If or a While that was made from Switch and Merge nodes: its two branches, or its
  /// condition and its body.
  std::vector<std::shared_ptr<const Region>> regions;

  int operand_count() const;
  bool is_variable() const { return op == "Variable" || op == "VariableV2" || op == "VarHandleOp"; }
  /// Null if there is none. If the name is repeated the last counts, as in any protobuf map.
  const Attribute* attribute(std::string_view wanted) const;
};

/// The nodes of a graph or a function.
struct Body {
  std::deque<NodeDef> nodes;
  std::unordered_map<std::string, int> index;

  /// The tensor that `node`, `node:port` or `^node` names, if the node exists.
  std::optional<Edge> find(std::string_view name) const;
  /// Follows an edge back through any Identity nodes.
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
  /// Whether its Switch and Merge nodes have been converted to If and While.
  bool is_functionalized = false;
  /// The objects, such as variables, that a TensorFlow 2 SavedModel passes as the function's last
  /// arguments. They are indices into ModelDef::objects.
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

/// The children of one of a SavedModel's Python objects: from attribute name to index in
/// ModelDef::objects.
using ObjectChildren = std::map<std::string, int>;

/// A graph, its functions, and what its MetaGraph says about it. Regions point into this struct, so
/// it must not be moved.
struct ModelDef {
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
  /// The object graph of a TensorFlow 2 SavedModel. The first object is the root.
  std::vector<ObjectChildren> objects;
  std::string version;
  /// The version of the graph's format; 0 in the oldest files.
  int producer = 0;

  /// The function that a PartitionedCall runs; null for another node.
  const Function* callee_of(const NodeDef& node) const;
};

}  // namespace netlift::tensorflow
