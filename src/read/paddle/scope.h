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
  /// The program's own block, whose ops are listed as layers.
  Scope(const Program& program, oplist::Listing& listing)
      : program_(program),
        magnified_(std::make_shared<const std::set<std::string>>(magnified_variables(program))),
        options_(listing.options()),
        graph_(listing.graph()),
        listing_(&listing) {}
  /// A loop's body or a branch.
  Scope(const Scope& outer, Graph& graph)
      : program_(outer.program_),
        magnified_(outer.magnified_),
        options_(outer.options_),
        graph_(graph) {}

  const Program& program() const { return program_; }
  /// Whether later ops can show an error in the op's result that is far below rounding.
  bool is_magnified(const Operation& op) const;

  Graph& graph() const { return graph_; }
  Wire constant(const Constant& value) const { return {graph_, graph_.add_constant(value)}; }
  /// What the program says about a variable, if anything.
  Declaration declared(const std::string& variable) const;

  /// No value if nothing has been written to the variable.
  Wire find(const std::string& variable) const;
  /// The variable's value, or else a placeholder that says it has none.
  Wire result(const std::string& variable) const;
  /// A value like the variable's that blocks whatever reads it.
  Wire placeholder(const std::string& variable, std::string reason = "") const;
  void bind(const std::string& variable, Wire value) { values_[variable] = value; }

  /// Adds the block's ops in turn. One that cannot be computed becomes a placeholder.
  void run(const Block& block);

 private:
  using Results = std::vector<std::pair<std::string, Wire>>;

  void run(const Operation& op);
  Results translate(const Operation& op, const std::vector<Wire>& operands);
  Results call_custom(const Operation& op, const CustomLayer& code) const;

  const Program& program_;
  std::shared_ptr<const std::set<std::string>> magnified_;
  const LoadOptions& options_;
  Graph& graph_;
  oplist::Listing* listing_ = nullptr;
  std::map<std::string, Wire> values_;
};

}  // namespace netlift::paddle
