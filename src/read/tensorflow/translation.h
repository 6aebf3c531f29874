#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_set>

#include "graph/network.h"
#include "netlift/error.h"
#include "read/tensorflow/assertions.h"
#include "read/tensorflow/file/definitions.h"
#include "read/tensorflow/edge_value.h"
#include "read/tensorflow/variables.h"

namespace netlift::tensorflow {

/// Ends the reading. Any other Error only makes its node unsupported.
struct Fatal : Error {
  using Error::Error;
};

/// One attempt at turning a file's graph into a Network.
struct Translation {
  Definitions& definitions;
  const LoadOptions& options;
  Variables& variables;
  NetworkBuilder builder{options};
  /// The tensors that the builder knows by name.
  std::unordered_set<std::string> names;
  /// Functions and loops are translated at each use, which a small file could make endless.
  std::int64_t most_nodes = 0;
  std::int64_t nodes = 0;
  /// It is of the op that runs once at load, before which some variables have no value.
  bool is_startup = false;
  std::size_t known_states = variables.states().size();

  /// False if a variable that was taken for a constant has turned out to be written.
  bool is_settled() const { return variables.states().size() == known_states; }

  Wire add_input(const std::string& name, DType dtype, const Shape& shape);
  /// Lets the user ask for the item or feed it. Returns what its readers must read.
  Item name_tensor(const std::string& name, Item item);
  void note(const std::string& message);
};

/// A variable is a constant until a node is seen to write it, and then the reading starts again.
/// Calls `attempt` with a new Translation until one is settled.
void translate_until_settled(Definitions& definitions, const LoadOptions& options,
                             Variables& variables,
                             const std::function<void(Translation&)>& attempt);

/// A graph that is being built: the network's own, a branch's or a loop's.
struct Frame {
  Translation& translation;
  Graph& graph;
  /// The value that each variable which is state has by now.
  std::map<Variable*, Item, Variable::ByNode> states;
  /// It lies in a branch that a run may not take.
  bool is_conditional = false;
  std::vector<Assertion> assertions;

  bool is_top() const { return &graph == &translation.builder.graph(); }
  /// The item itself, or the value of its variable.
  Item read(const Item& item);
  void write(Variable& variable, const Item& value);
  /// Makes a run fail unless every element of `holds` is true.
  void add_assertion(Wire holds, std::string otherwise);
};

/// Where a region is used from.
struct Caller {
  /// The calling node's name for the user, and its name in its own body.
  std::string name;
  std::string own_name;
  int depth = 0;
};

/// Adds the nodes for the `wanted` results of a region and for its effects, and returns the
/// results.
Items translate(Frame& frame, const Region& region, const Items& arguments,
                const std::vector<bool>& wanted, const Caller& caller);

}  // namespace netlift::tensorflow
