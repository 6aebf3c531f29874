#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/path.h"
#include "read/common/op_attributes.h"
#include "tensor/shape.h"

// Paddle's two program formats in one form: lists of ops that read and write named variables.
namespace netlift::paddle {

/// A dummy operand that netlift's writer adds to an op so that Paddle does not run it with oneDNN.
inline constexpr std::string_view no_onednn_slot = "@NoOneDNN";

/// What a program says about one of its variables.
struct Declaration {
  DType dtype = DType::float32;
  Shape shape = Shape::unranked();
};

/// One of an op's operands or results. A JSON program gives no name, only the position.
struct Slot {
  std::string name;
  std::vector<std::string> variables;
};

struct Operation;
using Block = std::vector<Operation>;

struct Operation {
  std::string type;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  OpAttributeMap attributes;
  /// A loop's body or a branch. A block shares the variables of the enclosing block.
  std::vector<Block> blocks;
};

/// The type of a pseudo-op that only this reader creates. Like Python's `a, b = c, d`, it assigns
/// each input's value to the matching output, all at once.
inline constexpr std::string_view rebind = "=";

/// Paddle has no place for metadata, but ignores the Python call stack that each op file. In a
/// program that netlift wrote, the last op's stack is this line, and then each key and its value.
inline constexpr const char* metadata_mark = "netlift.metadata";

struct Program {
  struct Output {
    std::string name;
    std::string variable;
  };

  std::string saved_with;
  /// The version of a JSON program, which is 4 from Paddle 3.3 on. It is 0 for a protobuf one.
  std::int64_t json_version = 0;
  std::map<std::string, Declaration> variables;
  /// In the order of a combined parameter file.
  std::set<std::string> parameters;
  std::vector<std::string> inputs;
  /// For each input that is a state, the output whose value it receives on the next run.
  std::map<std::string, std::string> states;
  std::map<std::string, std::string> metadata;
  /// By the "col" attribute of their fetch ops, which gives their order.
  std::multimap<std::int64_t, Output> outputs;
  Block block;
};

/// Adds an output. It is a copy of the variable, so that later ops cannot change it.
void add_fetch(Program& program, Block& block, std::int64_t column, const std::string& name,
               const std::string& variable);

/// Reads the protobuf of Paddle 1 and 2.
Program read_protobuf_program(const files::Path& path);
/// Reads the JSON of Paddle 3.
Program read_json_program(const files::Path& path);

/// Reads the message that describes a tensor in a parameter file.
Declaration parse_tensor_type(const std::string& message);

/// The element type that has this number in a protobuf program, if netlift has it.
std::optional<DType> dtype_numbered(std::int64_t code);

/// The shape of declared sizes, among which a negative one is free.
Shape declared_shape(const std::vector<std::int64_t>& sizes);

}  // namespace netlift::paddle
