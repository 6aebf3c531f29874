#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_set>

#include "graph/network.h"
#include "netlift/error.h"
#include "read/tensorflow/assertions.h"
#include "read/tensorflow/edge_value.h"
#include "read/tensorflow/file/definitions.h"
#include "read/tensorflow/variables.h"

namespace netlift::tensorflow {

/// The state of one attempt to turn a file's graph into a Network. See translate_until_stable for
/// why there may be several.
struct Translation {
  ModelDef& definitions;
  const LoadOptions& options;
  Variables& variables;
  NetworkBuilder builder{options};
  /// The tensors that the builder knows by name.
  std::unordered_set<std::string> names;
  /// How many nodes may be translated, and how many have been. Functions and loop bodies are
  /// translated again at each use, so a small file could otherwise take forever.
  std::int64_t max_nodes = 0;
  std::int64_t nodes = 0;
  /// True while the start-up op is translated, when some variables have no value yet.
  bool is_startup = false;
  std::size_t known_states = variables.states().size();

  /// False if this attempt has found a write to a variable that it had treated as a constant.
  bool is_stable() const { return variables.states().size() == known_states; }

  Wire add_input(const std::string& name, DType dtype, const Shape& shape);
  /// Lets the user fetch or feed a tensor by name. Returns the value that later nodes must read,
  /// which is a new input if the user feeds it.
  EdgeValue name_tensor(const std::string& name, EdgeValue value);
  /// Adds a note for the user, unless it is a repeat.
  void note(const std::string& message);
};

/// Variables are treated as constants, so that weights fold, until a node is found to write one.
/// That variable then becomes state, and the translation must start again. This calls `attempt`
/// with a new Translation until one finds no new state.
void translate_until_stable(ModelDef& definitions, const LoadOptions& options, Variables& variables,
                            const std::function<void(Translation&)>& attempt);

/// The graph that nodes are being added to: the main graph, or that of a branch or a loop.
struct GraphScope {
  Translation& translation;
  Graph& graph;
  /// The current value of each variable that is state.
  std::map<Variable*, EdgeValue, Variable::ByNode> states;
  /// True inside a branch that a run may not take.
  bool is_conditional = false;
  std::vector<Assertion> assertions;

  bool is_main_graph() const { return &graph == &translation.builder.graph(); }
  /// A variable's current value. Anything else is returned unchanged.
  EdgeValue read(const EdgeValue& value);
  void write(Variable& variable, const EdgeValue& value);
  /// Makes a run fail unless every element of `holds` is true.
  void add_assertion(Wire holds, std::string otherwise);
};

/// A node's position among nested function calls.
struct NodeLocation {
  /// The name by which the user knows the node, and its name within its own function.
  std::string name;
  std::string local_name;
  /// 1 for a node of the main graph, and one more for each function, branch or loop around it.
  int depth = 0;
};

/// Translates the nodes that a region's `wanted` results and its effects need, and returns the
/// results. `caller` is the node that runs the region.
EdgeValues translate(GraphScope& scope, const Region& region, const EdgeValues& arguments,
                     const std::vector<bool>& wanted, const NodeLocation& caller);

}  // namespace netlift::tensorflow
