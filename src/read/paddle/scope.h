#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "read/common/op_recorder.h"
#include "read/paddle/dataflow.h"
#include "read/paddle/program.h"

namespace netlift::paddle {

/// What each variable holds at one point of a block, as a value of that block's graph.
class Scope {
 public:
  /// The scope of the program's top-level block, whose ops are recorded as layers.
  Scope(const Program& program, OpRecorder& recorder)
      : program_(program),
        error_sensitive_(
            std::make_shared<const std::set<std::string>>(error_sensitive_variables(program))),
        options_(recorder.options()),
        graph_(recorder.graph()),
        recorder_(&recorder) {}
  /// The scope of a loop's body or a branch, which has a graph of its own.
  Scope(const Scope& outer, Graph& graph)
      : program_(outer.program_),
        error_sensitive_(outer.error_sensitive_),
        options_(outer.options_),
        graph_(graph) {}

  const Program& program() const { return program_; }
  /// Whether the op writes one of the `error_sensitive_variables`.
  bool is_error_sensitive(const Operation& op) const;

  Graph& graph() const { return graph_; }
  Wire constant(const Constant& value) const { return {graph_, graph_.add_constant(value)}; }
  /// What the program says about a variable, if anything.
  Declaration declared(const std::string& variable) const;

  /// No value if nothing has been written to the variable.
  Wire find(const std::string& variable) const;
  /// The variable's value, or else a placeholder that says it has none.
  Wire result(const std::string& variable) const;
  /// An Unsupported node with the variable's declared type, which blocks whatever reads it.
  Wire placeholder(const std::string& variable, std::string reason = "") const;
  void bind(const std::string& variable, Wire value) { values_[variable] = value; }

  /// Adds the block's ops in turn. An op that cannot be translated becomes a placeholder.
  void run(const Block& block);

 private:
  using Results = std::vector<std::pair<std::string, Wire>>;

  void run(const Operation& op);
  Results translate(const Operation& op, const std::vector<Wire>& operands);
  Results call_custom(const Operation& op, const CustomLayer& code) const;

  const Program& program_;
  std::shared_ptr<const std::set<std::string>> error_sensitive_;
  const LoadOptions& options_;
  Graph& graph_;
  OpRecorder* recorder_ = nullptr;
  std::map<std::string, Wire> values_;
};

}  // namespace netlift::paddle
