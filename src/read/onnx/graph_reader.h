#pragma once

#include "netlift/options.h"
#include "read/onnx/node_context.h"

namespace netlift::onnx {

/// Turns a model's nodes into netlift's, with functions inlined.
///
/// A node that cannot be read becomes an ops::Unsupported, and one that cannot be read yet an
/// ops::Deferred. Only a fault in the file's structure makes it fail.
class GraphReader {
 public:
  /// Where a node stands.
  struct Place {
    Graph& graph;
    const GraphDef& definition;
    std::int64_t opset;
    /// Those of the function that it is in.
    const Attributes* arguments = nullptr;
    /// The node of the main graph that it is part of.
    std::shared_ptr<const Origin> owner;
    int depth = 0;
    /// It is in a branch or a loop, where a node that must fail may never be reached.
    bool may_be_skipped = false;
  };

  GraphReader(const ModelDef& model, const LoadOptions& options)
      : model_(model), options_(options) {}

  /// One operand for each of the node's outputs. The new nodes get the graph's current origin.
  Operands read_node(const NodeDef& node, const Scope& scope, const Place& place);

 private:
  Operands read_body(const Place& place, const Operands& inputs, Scope scope);
  Operands inline_function(const FunctionDef& function, Attributes arguments, Operands inputs,
                           const Place& caller);

  const ModelDef& model_;
  const LoadOptions& options_;
};

/// The value of this name. Fails if there is none.
const Operand& look_up(const Scope& scope, const std::string& name);

/// A constant, or an ops::Unsupported if netlift cannot hold it.
Operand add_initializer(Graph& graph, const std::string& name, const Attribute& value);

/// An ops::Unsupported in the place of an input or a weight, which `noun` names.
Operand add_unreadable(Graph& graph, const std::string& noun, const std::string& name,
                       const Unreadable& value);

/// The operator's name, after its domain if that is not ONNX's own.
std::string full_type(const NodeDef& node);

}  // namespace netlift::onnx
