#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files/path.h"
#include "graph/network.h"
#include "read/tensorflow/file/saved_variables.h"

namespace netlift::tensorflow {

struct Variable {
  struct ByNode {
    bool operator()(const Variable* a, const Variable* b) const { return a->node < b->node; }
  };

  /// The index of its node in the main graph.
  int node;
  std::shared_ptr<const SourceWeight> initial;
  /// True for a resource variable, as in TensorFlow 2, and false for a TensorFlow 1 reference
  /// variable.
  bool is_handle;
  /// True if inference writes the variable. Otherwise it is a constant.
  bool is_state = false;
  /// Set if `initial` is not the value that TensorFlow starts with. It blocks the nodes that read
  /// the variable.
  std::optional<Error> error;
};

/// The graph's variables, each read from the checkpoint when it is first needed.
class Variables {
 public:
  /// `index` is empty if there is no checkpoint.
  Variables(const ModelDef& definitions, const files::Path& index);

  /// The variable that this node of the graph stands for.
  Variable& at(int node, DType dtype, const Shape& declared, NetworkBuilder& builder);
  bool is_saved(int node) { return saved_ && saved_->contains(node); }

  void mark_written(Variable& variable);
  const std::vector<Variable*>& states() const { return states_; }
  /// Makes every variable a constant again.
  void forget_writes();

 private:
  std::optional<Constant> saved_value(const std::vector<int>& nodes);

  const ModelDef& definitions_;
  std::optional<SavedVariables> saved_;
  /// In TensorFlow 1, nodes with the same container and shared name are one variable. This lists
  /// them by that pair.
  std::map<std::pair<std::string, std::string>, std::vector<int>> nodes_by_resource_;
  std::map<int, Variable> variables_;
  std::vector<Variable*> states_;
};

}  // namespace netlift::tensorflow
