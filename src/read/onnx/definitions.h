#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "base/files/path.h"
#include "graph/fact.h"

// The contents of an ONNX file as plain structs, so that only parse.cpp has to include protobuf.
namespace netlift::onnx {

struct GraphDef;

/// A value that netlift cannot represent, such as a tensor of strings. It blocks only the nodes
/// that use it.
struct UnsupportedValue {
  std::string reason;
};

/// An attribute in a function's body that takes its value from the calling node's attribute `name`.
struct AttributeReference {
  std::string name;
};

using Attribute = std::variant<UnsupportedValue, AttributeReference, std::int64_t, float,
                               std::string, std::vector<std::int64_t>, std::vector<float>,
                               std::vector<std::string>, Constant, std::shared_ptr<const GraphDef>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// The declared type of an input, an output or an intermediate value.
struct ValueInfo {
  std::string name;
  /// The dtype and the shape, if it is a tensor that netlift can hold.
  std::variant<UnsupportedValue, Fact> type;
};

struct NodeDef {
  std::string name;
  /// Empty for ONNX's own operators.
  std::string domain;
  std::string type;
  std::string overload;
  /// An empty name marks an optional input or output that is left out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes attributes;
  /// The names that the node's subgraphs read from enclosing graphs.
  std::vector<std::string> captures;
};

struct GraphDef {
  std::vector<ValueInfo> inputs;
  std::vector<std::string> outputs;
  /// Each value is a Constant or an UnsupportedValue.
  Attributes initializers;
  /// The types that the file declares for outputs and intermediate tensors.
  std::map<std::string, Fact> declared;
  /// In topological order.
  std::vector<NodeDef> nodes;
};

struct FunctionDef {
  GraphDef body;
  /// The values of attributes that a calling node leaves out.
  Attributes defaults;
  /// The opset that the function imports for ONNX's main domain, or 0 if it imports none.
  std::int64_t opset = 0;
};

struct ModelDef {
  std::string producer;
  std::int64_t opset = 0;
  GraphDef graph;
  /// By domain, name and overload.
  std::map<std::tuple<std::string, std::string, std::string>, FunctionDef> functions;
  std::map<std::string, std::string> metadata;
  std::int64_t ir_version = 0;
};

/// Reads the file and its external data.
ModelDef parse_model(const files::Path& path);

/// Sorts the nodes so that each follows the producers of its inputs. Returns the names that the
/// graph reads but does not define, which a subgraph captures from outside. Fails on a cycle, or on
/// a name that is defined twice.
std::vector<std::string> sort_topologically(GraphDef& graph);

/// The attributes as one JSON object, for `inspect` and for custom layers.
std::string attributes_json(const Attributes& attributes);

}  // namespace netlift::onnx
