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

  int node;
  std::shared_ptr<const SourceWeight> initial;
  /// It is reached through a handle, as in TensorFlow 2, and not through a reference.
  bool is_handle;
  /// Inference writes it. Otherwise it is a constant.
  bool is_state = false;
  /// Why `initial` is not the value that TensorFlow starts with; empty if it is.
  std::string problem;
};

/// The graph's variables, each read from the checkpoint when it is first needed.
class Variables {
 public:
  /// `index` is empty if there is no checkpoint.
  Variables(const Definitions& definitions, const files::Path& index);

  /// The variable that this node of the graph stands for.
  Variable& at(int node, DType dtype, const Shape& declared, NetworkBuilder& builder);
  bool is_saved(int node) { return saved_ && saved_->contains(node); }

  void mark_written(Variable& variable);
  const std::vector<Variable*>& states() const { return states_; }
  /// Makes every variable a constant again.
  void forget_writes();

 private:
  std::optional<Constant> saved_value(const std::vector<int>& nodes);

  const Definitions& definitions_;
  std::optional<SavedVariables> saved_;
  /// The nodes that stand for each variable, by its container and its name there.
  std::map<std::pair<std::string, std::string>, std::vector<int>> sharers_;
  std::map<int, Variable> variables_;
  std::vector<Variable*> states_;
};

}  // namespace netlift::tensorflow
