#pragma once

#include "netlift/options.h"
#include "read/onnx/node_context.h"

namespace netlift::onnx {

/// Translates a model's nodes into netlift's operators, and inlines its functions.
///
/// A node that cannot be translated becomes an ops::Unsupported, and one that needs a size or a
/// value from the run becomes an ops::Deferred. Only a malformed graph, an unknown opset or an
/// exceeded limit makes reading fail.
class GraphReader {
 public:
  /// The graph, subgraph or function body that is being read.
  struct GraphContext {
    Graph& graph;
    const GraphDef& definition;
    std::int64_t opset;
    /// In a function's body, the attributes of the calling node.
    const Attributes* arguments = nullptr;
    /// The node of the main graph that contains this body. Errors name that node.
    std::shared_ptr<const Origin> owner;
    int depth = 0;
    /// True in a branch or a loop. A node that is bound to fail there is deferred rather than
    /// refused, because a run may never reach it.
    bool may_be_skipped = false;
  };

  GraphReader(const ModelDef& model, const LoadOptions& options)
      : model_(model), options_(options) {}

  /// One operand for each of the node's outputs. The new nodes get the graph's current origin.
  Operands read_node(const NodeDef& node, const Scope& scope, const GraphContext& context);

 private:
  Operands read_body(const GraphContext& context, const Operands& inputs, Scope scope);
  Operands inline_function(const FunctionDef& function, Attributes arguments, Operands inputs,
                           const GraphContext& caller);

  const ModelDef& model_;
  const LoadOptions& options_;
};

/// The value of this name. Fails if there is none.
const Operand& look_up(const Scope& scope, const std::string& name);

/// A constant, or an ops::Unsupported if netlift cannot hold it.
Operand add_initializer(Graph& graph, const std::string& name, const Attribute& value);

/// An ops::Unsupported in place of a value of an unsupported type. `noun` is "input", "weight" or
/// "output".
Operand add_unsupported_value(Graph& graph, const std::string& noun, const std::string& name,
                              const UnsupportedValue& value);

/// The operator's name, prefixed with its domain unless that is ONNX's main one.
std::string qualified_type(const NodeDef& node);

}  // namespace netlift::onnx
