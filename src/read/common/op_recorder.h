#pragma once

#include <map>
#include <string>
#include <vector>

#include "compose/wire.h"
#include "graph/network.h"

namespace netlift::oplist {

/// Lists a file's ops as layers, and names the tensors in variables that may be reassigned.
///
/// A variable's name stands for what it holds in the end, and `name#1`, `name#2`, ... for what was
/// written before that. An input or a weight always keeps its name.
class Listing {
 public:
  explicit Listing(const LoadOptions& options) : options_(options), builder_(options) {}

  const LoadOptions& options() const { return options_; }
  NetworkBuilder& builder() { return builder_; }
  Graph& graph() { return builder_.graph(); }

  /// Announces one write. All must be announced before the first.
  void expect_write(const std::string& variable) { ++variables_[variable].writes_expected; }

  /// A shape that the user gives wins over one that is only `usual`.
  Wire add_input(const std::string& variable, DType dtype, const Shape& usual);
  Wire add_weight(const std::string& variable, Wire value);
  /// A weight that each run leaves changed for the next, which starts from the output `next`.
  Wire add_state(const std::string& variable, const std::string& next, const Constant& initial);
  /// A weight that the file lacks. If it is random, sums over `fan_in` inputs keep their size.
  /// Without a `fan_in` it is positive, as it may be a variance.
  Constant missing_weight(DType dtype, std::vector<std::int64_t> shape, std::int64_t fan_in);

  /// Starts a layer, to which later nodes belong. Without a name it takes that of its `result`.
  void begin_layer(const std::string& name, const std::string& result, const std::string& type,
                   std::string settings);
  /// Records that the layer reads the variable, as an input or a weight.
  void read(const std::string& variable);
  /// Records an output of the layer. Returns what later ops must read.
  Wire write(const std::string& variable, Wire value);

  /// What `--replace` puts in the layer's place, if anything.
  Wire replacement(const std::vector<Wire>& operands);

  /// Fails if a name in the options does not exist.
  Network finish(const std::vector<Port>& outputs) &&;

 private:
  struct Variable {
    int writes_expected = 0;
    int writes = 0;
    bool keeps_name = false;
    std::string tensor;
    Constant weight;
  };

  std::string next_name(const std::string& variable);
  SourceLayer& layer() { return builder_.network().layers.back(); }

  const LoadOptions& options_;
  NetworkBuilder builder_;
  std::map<std::string, Variable> variables_;
};

/// A node that stands for an op which cannot be computed. Absent operands are left out.
std::vector<Wire> placeholder(Graph& graph, const std::string& reason,
                              const std::vector<Wire>& operands, std::vector<Fact> outputs);

}  // namespace netlift::oplist
