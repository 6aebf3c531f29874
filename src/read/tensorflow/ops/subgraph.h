#pragma once

#include <functional>
#include <memory>

#include "read/tensorflow/node_context.h"

namespace netlift::tensorflow {

/// A value that is passed into a branch or a loop.
struct SubgraphOperand {
  EdgeValue outer;
  /// The shape that the subgraph may assume for it.
  Shape shape;
  /// True if a loop changes it. A constant that is not carried stays a constant inside the
  /// subgraph.
  bool is_carried = false;
};

/// Everything that a subgraph receives: `operands`, followed by the current values of the scope's
/// state variables.
std::vector<SubgraphOperand> subgraph_operands_for(const GraphScope& scope,
                                                   const EdgeValues& operands);

/// Adds the nodes of a branch, or of a loop's condition or body, to a scope, and returns its
/// results.
using SubgraphBuilder = std::function<EdgeValues(GraphScope&, const EdgeValues&)>;

/// A branch, or a loop's condition or body, translated into a graph of its own. That graph has no
/// outputs yet.
struct InnerGraph {
  std::shared_ptr<Graph> graph;
  /// The inner value of each SubgraphOperand. The carried ones are the graph's first inputs.
  EdgeValues parameters;
  EdgeValues results;
  /// The values of the state variables at the end of the subgraph.
  EdgeValues states;
  std::vector<Assertion> assertions;
};

InnerGraph translate_inner(const GraphScope& outer, const std::vector<SubgraphOperand>& slots,
                           bool is_conditional, const SubgraphBuilder& part);

/// Makes a result an output of its graph. A blocked result has only a guessed dtype, and is given
/// `dtype` instead.
void add_result(const InnerGraph& inner, const EdgeValue& result, DType dtype);

/// Drops the inputs that neither graph uses, so that a blocked one does not block the If or While.
/// Returns the outer values of the remaining inputs.
std::vector<Wire> shared_operands(const std::vector<SubgraphOperand>& slots, const InnerGraph& a,
                                  const InnerGraph& b);

/// Adds an If. For a constant condition it inlines the branch that is taken instead.
EdgeValues emit_if(GraphScope& scope, Wire condition, const EdgeValues& operands,
                   const SubgraphBuilder& then, const SubgraphBuilder& otherwise);

/// Adds a While. The body's results are the next values of the first operands.
EdgeValues emit_while(GraphScope& scope, const EdgeValues& operands,
                      const SubgraphBuilder& condition, const SubgraphBuilder& body);

}  // namespace netlift::tensorflow
