#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "base/files/path.h"
#include "graph/fact.h"

// An ONNX file as plain values, so that nothing but its parser needs protobuf.
namespace netlift::onnx {

struct GraphDef;

/// Stands for a value that netlift has no form for, such as a tensor of strings.
struct Unreadable {
  std::string reason;
};

/// In a function's body, the attribute of this name that the caller gave.
struct Reference {
  std::string name;
};

using Attribute = std::variant<Unreadable, Reference, std::int64_t, float, std::string,
                               std::vector<std::int64_t>, std::vector<float>,
                               std::vector<std::string>, Constant, std::shared_ptr<const GraphDef>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// What a file says about an input, an output or an inner value.
struct Declaration {
  std::string name;
  /// The dtype and the shape, if it is a tensor that netlift can hold.
  std::variant<Unreadable, Fact> type;
};

struct NodeDef {
  std::string name;
  /// Empty for ONNX's own operators.
  std::string domain;
  std::string type;
  std::string overload;
  /// An empty name marks one that is left out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes attributes;
  /// The names that its subgraphs read from outside themselves.
  std::vector<std::string> captures;
};

struct GraphDef {
  std::vector<Declaration> inputs;
  std::vector<std::string> outputs;
  /// Each is a Constant or Unreadable.
  Attributes initializers;
  /// The tensors whose types the file declares, other than inputs.
  std::map<std::string, Fact> declared;
  /// Each comes after those whose outputs it reads.
  std::vector<NodeDef> nodes;
};

struct FunctionDef {
  GraphDef body;
  Attributes defaults;
  /// The version of ONNX's own operators, or 0 if it names none.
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

/// Puts each node after those that it reads from. Returns the names that the graph reads and does
/// not define. Fails on a cycle, or on a name that is defined twice.
std::vector<std::string> order_nodes(GraphDef& graph);

/// The attributes as one JSON object.
std::string settings_of(const Attributes& attributes);

}  // namespace netlift::onnx
