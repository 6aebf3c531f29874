#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "graph/graph.h"

// A model in the operators of the format that it is written in.
namespace netlift::writing {

using Attribute = std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>,
                               std::vector<double>, std::vector<std::string>>;
using Attributes = std::map<std::string, Attribute>;

struct Step;

/// The whole model, a loop's body or a branch. Its steps may read what the blocks around it hold.
struct Block {
  std::vector<Value> inputs;
  std::vector<Step> steps;
  /// No value is listed twice, and a step of an inner block computes each of its own.
  std::vector<Value> outputs;
};

/// One use of one of the target's operators.
struct Step {
  std::string type;
  Attributes attributes;
  std::vector<Block> blocks;
  /// For a format that names operands and results: the name of each input, then of each output.
  std::vector<std::string> slots;
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  std::shared_ptr<const Origin> origin;
  /// If not empty, the step only holds the place of a node that the target cannot express.
  std::string obstacle;
};

struct Variable {
  /// No other variable has it.
  std::string name;
  DType dtype;
  Shape shape;
  /// Set for a constant.
  Tensor values;
};

/// A value that the source carries from run to run, and that the program takes and gives.
struct CarriedState {
  std::string input;
  std::string output;
  Constant initial;

  bool starts_at_zero() const;
};

struct Program {
  Block main;
  std::map<Value, Variable> variables;
  /// In the order in which they are first read.
  std::vector<Value> constants;
  std::vector<CarriedState> states;
  /// What the user should know about the translation.
  std::vector<std::string> notes;
};

/// A tensor's elements as a file holds them.
std::string_view bytes_of(const Tensor& tensor);

/// A variable that no step reads or computes yet.
Value add_variable(Program& program, Variable variable);

/// Stores a tensor that no step reads yet.
Value add_unread_constant(Program& program, const std::string& name, const Tensor& values);

/// Records the program's states. One that does not start at zero gains a constant that holds its
/// start, under `initial_state_name`.
void add_states(Program& program, const std::vector<CarriedState>& states);

/// The steps in a block and in the blocks within it.
std::int64_t count_steps(const Block& block);

/// Drops the steps that no output depends on. Returns the obstacles of those that are left.
std::vector<std::string> drop_dead_steps(Block& main);

/// Names the values of `main`, which are those of `graph`, and computes its constants. Its inputs
/// and outputs take the names given, and the others those of their layers.
Program name_values(Block main, const Graph& graph, const std::vector<std::string>& input_names,
                    const std::vector<std::string>& output_names);

}  // namespace netlift::writing
