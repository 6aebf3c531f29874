#pragma once

#include <map>
#include <string>
#include <vector>

#include "compose/wire.h"
#include "graph/network.h"

namespace netlift {

/// Builds the Network for a format whose ops read and overwrite named variables, as PaddlePaddle's
/// and Caffe2's do. It records each op as a layer, and gives each written value a unique name.
///
/// A variable's own name stands for its last value, and `name#1`, `name#2`, ... for the earlier
/// ones. An input or a weight always keeps its name.
class OpRecorder {
 public:
  explicit OpRecorder(const LoadOptions& options) : options_(options), builder_(options) {}

  const LoadOptions& options() const { return options_; }
  NetworkBuilder& builder() { return builder_; }
  Graph& graph() { return builder_.graph(); }

  /// Counts one future write. Call it for all writes first, so that the last one can be recognised.
  void expect_write(const std::string& variable) { ++variables_[variable].writes_expected; }

  /// The sizes in `usual` apply only if the user gives no shape for the input.
  Wire add_input(const std::string& variable, DType dtype, const Shape& usual);
  Wire add_weight(const std::string& variable, Wire value);
  /// A weight that each run updates. The next run starts from the output named `next`.
  Wire add_state(const std::string& variable, const std::string& next, const Constant& initial);
  /// A stand-in for a weight that the file lacks. Random values are scaled so that a sum over
  /// `fan_in` inputs keeps their magnitude. If `fan_in` is 0 they are positive, since the weight
  /// may be a variance.
  Constant missing_weight(DType dtype, std::vector<std::int64_t> shape, std::int64_t fan_in);

  /// Starts the layer to which the next nodes belong. If `name` is empty, the layer is named after
  /// the value that it writes to the variable `result`.
  void begin_layer(const std::string& name, const std::string& result, const std::string& type,
                   std::string settings);
  /// ParameterFile that the layer reads the variable, as an input or a weight.
  void read(const std::string& variable);
  /// ParameterFile an output of the layer. Returns what later ops must read.
  Wire write(const std::string& variable, Wire value);

  /// The result of the expression that the user gave in place of the current layer, if any.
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
std::vector<Wire> emit_unsupported(Graph& graph, const Error& reason,
                                   const std::vector<Wire>& operands, std::vector<Fact> outputs);

/// Refuses an op that the reader's table lacks, and names the ways around it.
[[noreturn]] void refuse_unknown_op();

}  // namespace netlift
