#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/graph.h"
#include "netlift/error.h"

// A model expressed in the operators of the format that it is written in, ready to be serialised.
namespace netlift::write {

using Attribute = std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>,
                               std::vector<double>, std::vector<std::string>>;
using Attributes = std::map<std::string, Attribute>;

struct TargetOp;

/// The whole model, a loop's body or a branch. Its ops may read the values of enclosing blocks.
struct Block {
  std::vector<Value> inputs;
  std::vector<TargetOp> ops;
  /// No value is listed twice. In an inner block, each is computed by one of the block's own ops.
  std::vector<Value> outputs;
};

/// One use of one of the target's operators.
struct TargetOp {
  std::string type;
  Attributes attributes;
  std::vector<Block> blocks;
  /// For a format that names operands and results: the name of each input, then of each output.
  std::vector<std::string> slots;
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  std::shared_ptr<const Origin> origin;
  /// Set if the op is only a placeholder for a node that the target cannot express.
  std::optional<Error> error;
};

struct Variable {
  /// Unique within the program.
  std::string name;
  DType dtype;
  Shape shape;
  /// Set for a constant.
  Tensor values;
};

/// A state of the source, such as a stateful LSTM's. The program takes it as an input, and gives
/// its next value as an output.
struct CarriedState {
  std::string input;
  std::string output;
  Constant initial;

  bool starts_at_zero() const;
};

struct TargetProgram {
  Block main;
  std::map<Value, Variable> variables;
  /// In the order in which ops first read them.
  std::vector<Value> constants;
  std::vector<CarriedState> states;
  /// What the user should know about the translation.
  std::vector<std::string> notes;
};

/// A tensor's elements as a file holds them.
std::string_view bytes_of(const Tensor& tensor);

/// Adds a variable that no op reads or computes yet.
Value add_variable(TargetProgram& program, Variable variable);

/// Adds a constant that no op reads yet. Fails if its name is taken.
Value add_unread_constant(TargetProgram& program, const std::string& name, const Tensor& values);

/// Records the program's states. An initial value that is not all zeros is stored as a constant,
/// named by `initial_state_name`.
void add_states(TargetProgram& program, const std::vector<CarriedState>& states);

/// The number of ops in a block and in the blocks within it.
std::int64_t count_ops(const Block& block);

/// Drops the ops that no output depends on. Returns the errors of the placeholders that remain, in
/// order and without repeats.
std::vector<Error> drop_dead_ops(Block& main);

/// Makes a program of `main`, whose values are those of `graph`: names every value and computes the
/// constants. Inputs and outputs take the names given, and other values are named after their
/// layers.
TargetProgram name_values(Block main, const Graph& graph, const std::vector<Port>& inputs,
                          const std::vector<Port>& outputs);

}  // namespace netlift::write
