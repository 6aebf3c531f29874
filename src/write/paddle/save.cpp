// Serialises a TargetProgram as PaddlePaddle's inference.pdmodel and inference.pdiparams.
#include <algorithm>
#include <set>

#include "graph/network.h"
#include "netlift/paddle.pb.h"
#include "read/paddle/program.h"
#include "write/common/output_file.h"
#include "write/paddle/dialect.h"
#include "write/paddle/writer.h"

namespace netlift::write::paddle {
namespace {

namespace schema = netlift::paddle::schema;
using Names = std::vector<std::string>;

constexpr std::int64_t paddle_version = 2'006'000;

// The numbers of VarType::Type and AttrType in Paddle's framework.proto.
enum VariableKind : std::uint8_t {
  dense_tensor = 7,
  feed_list = 9,
  fetch_list = 10,
  step_scopes = 11
};

enum AttributeKind : std::uint8_t {
  int_kind,
  float_kind,
  string_kind,
  ints_kind,
  floats_kind,
  strings_kind,
  bool_kind,
  block_kind = 8,
  long_kind
};

void describe(schema::TensorType& type, DType dtype, const Shape& shape) {
  type.set_element(dtype_number(dtype));
  for (const Dim& size : shape.dims()) type.add_sizes(size.is_number() ? size.number() : -1);
}

std::int32_t as_int32(std::int64_t value) {
  require(std::in_range<std::int32_t>(value), "the size ", value, " is too large for PaddlePaddle");
  return static_cast<std::int32_t>(value);
}

void add_attribute(schema::Op& op, const std::string& name, const Attribute& value) {
  schema::Attribute& out = *op.add_attributes();
  out.set_name(name);
  const bool is_long = name == "padding_idx" || (name == "axis" && op.type().starts_with("arg_"));
  if (const auto* flag = std::get_if<bool>(&value)) {
    out.set_kind(bool_kind);
    out.set_bool_value(*flag);
  } else if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    out.set_kind(is_long ? long_kind : int_kind);
    is_long ? out.set_long_value(*integer) : out.set_int_value(as_int32(*integer));
  } else if (const auto* number = std::get_if<double>(&value)) {
    out.set_kind(float_kind);
    out.set_float_value(static_cast<float>(*number));
  } else if (const auto* word = std::get_if<std::string>(&value)) {
    out.set_kind(string_kind);
    out.set_text(*word);
  } else if (const auto* integers = std::get_if<Axes>(&value)) {
    out.set_kind(ints_kind);
    for (const std::int64_t one : *integers) out.add_ints(as_int32(one));
  } else {
    out.set_kind(floats_kind);
    for (const double one : std::get<std::vector<double>>(value))
      out.add_floats(static_cast<float>(one));
  }
}

// A program has no field for metadata, so it goes into a debugging attribute that Paddle ignores.
void add_metadata(schema::Op& fetch, const std::map<std::string, std::string>& metadata) {
  if (metadata.empty()) return;
  schema::Attribute& lines = *fetch.add_attributes();
  lines.set_name("op_callstack");
  lines.set_kind(strings_kind);
  lines.add_texts(netlift::paddle::metadata_mark);
  for (const auto& [key, value] : metadata) {
    lines.add_texts(key);
    lines.add_texts(value);
  }
}

class ProgramWriter {
 public:
  explicit ProgramWriter(const TargetProgram& program) : program_(program) {}

  schema::Program write(const std::map<std::string, std::string>& metadata) && {
    result_.mutable_version()->set_number(paddle_version);
    schema::Block& main = add_block(-1);
    declare(main, "feed", feed_list).set_persistable(true);
    declare(main, "fetch", fetch_list).set_persistable(true);
    for (const Value constant : program_.constants) {
      schema::Variable& variable = declare(main, constant);
      variable.set_persistable(true);
      variable.set_is_parameter(true);
    }
    for (std::int64_t column = 0; const Value input : program_.main.inputs) {
      declare(main, input).set_need_check_feed(true);
      schema::Op& feed =
          add_op(main, "feed", {{"X", {"feed"}}}, {{"Out", {name_of(input)}}}, {{"col", column++}});
      const auto state = std::ranges::find(program_.states, name_of(input), &CarriedState::input);
      if (state != program_.states.end())
        add_attribute(feed, "op_namescope", text(state_mark, state->output));
    }
    write(main, program_.main.ops);
    for (std::int64_t column = 0; const Value output : program_.main.outputs)
      add_op(main, "fetch", {{"X", {name_of(output)}}}, {{"Out", {"fetch"}}}, {{"col", column++}});
    add_metadata(*main.mutable_ops()->rbegin(), metadata);
    return std::move(result_);
  }

 private:
  using Slots = std::map<std::string, Names>;

  const std::string& name_of(Value value) const {
    const auto same = aliases_.find(value);
    return program_.variables.at(same == aliases_.end() ? value : same->second).name;
  }

  schema::Block& add_block(int parent) {
    schema::Block& block = *result_.add_blocks();
    block.set_index(result_.blocks_size() - 1);
    block.set_parent(parent);
    return block;
  }

  static schema::Variable& declare(schema::Block& block, const std::string& name,
                                   VariableKind kind) {
    schema::Variable& variable = *block.add_variables();
    variable.set_name(name);
    variable.mutable_type()->set_kind(kind);
    return variable;
  }

  static schema::Variable& declare(schema::Block& block, const Variable& tensor) {
    schema::Variable& variable = declare(block, tensor.name, dense_tensor);
    describe(*variable.mutable_type()->mutable_dense()->mutable_tensor(), tensor.dtype,
             tensor.shape);
    variable.set_stop_gradient(true);
    return variable;
  }

  schema::Variable& declare(schema::Block& block, Value value) const {
    return declare(block, program_.variables.at(value));
  }

  static schema::Op& add_op(schema::Block& block, const std::string& type, const Slots& inputs,
                            const Slots& outputs, const Attributes& attributes = {}) {
    schema::Op& op = *block.add_ops();
    op.set_type(type);
    for (const Slots* slots : {&inputs, &outputs}) {
      for (const auto& [name, variables] : *slots) {
        schema::Slot& slot = slots == &inputs ? *op.add_inputs() : *op.add_outputs();
        slot.set_name(name);
        for (const std::string& variable : variables) slot.add_variables(variable);
      }
    }
    for (const auto& [name, value] : attributes) add_attribute(op, name, value);
    return op;
  }

  static void assign(schema::Block& block, const std::string& from, const std::string& to) {
    add_op(block, "assign", {{"X", {from}}}, {{"Out", {to}}});
  }

  void write(schema::Block& block, const std::vector<TargetOp>& ops) {
    for (const TargetOp& op : ops) {
      for (const Value output : op.outputs) declare(block, output);
      if (!op.blocks.empty()) {
        op.blocks.size() == 1 ? write_loop(block, op) : write_branches(block, op);
        continue;
      }
      Slots inputs;
      Slots outputs;
      auto slot = op.slots.begin();
      for (const Value input : op.inputs) inputs[*slot++].push_back(name_of(input));
      for (const Value output : op.outputs) outputs[*slot++].push_back(name_of(output));
      add_op(block, op.type, inputs, outputs, op.attributes);
    }
  }

  // The variables of enclosing blocks that a block reads.
  static Names read_by(const schema::Block& block) {
    std::set<std::string> names;
    for (const schema::Op& op : block.ops()) {
      for (const schema::Slot& slot : op.inputs())
        names.insert(slot.variables().begin(), slot.variables().end());
    }
    for (const schema::Variable& own : block.variables()) names.erase(own.name());
    return {names.begin(), names.end()};
  }

  // Writes an inner block, which ends by assigning its outputs to `results` in the enclosing block.
  schema::Block& write_inner(const schema::Block& outer, const Block& source,
                             const Names& results) {
    schema::Block& inner = add_block(outer.index());
    write(inner, source.ops);
    for (std::size_t index = 0; index < results.size(); ++index)
      assign(inner, name_of(source.outputs[index]), results[index]);
    return inner;
  }

  static void attach(schema::Op& op, const schema::Block& inner) {
    schema::Attribute& attribute = *op.add_attributes();
    attribute.set_name("sub_block");
    attribute.set_kind(block_kind);
    attribute.set_block(inner.index());
  }

  // `while` updates its variables in place, so it is given copies of the initial values.
  void write_loop(schema::Block& block, const TargetOp& op) {
    const std::string stem = name_of(op.outputs[0]);
    Names carried{declare(block, {stem + "@condition", DType::boolean}).name()};
    for (std::size_t index = 0; index < op.outputs.size(); ++index) {
      aliases_[op.blocks[0].inputs[index]] = op.outputs[index];
      carried.push_back(name_of(op.outputs[index]));
    }
    for (std::size_t index = 0; index < carried.size(); ++index)
      assign(block, name_of(op.inputs[index]), carried[index]);
    const schema::Block& body = write_inner(block, op.blocks[0], carried);
    Names operands = read_by(body);
    for (const std::string& name : carried) {
      if (std::ranges::count(operands, name) == 0) operands.push_back(name);
    }
    const std::string scopes = declare(block, stem + "@scopes", step_scopes).name();
    attach(add_op(block, "while", {{"X", operands}, {"Condition", {carried[0]}}},
                  {{"Out", carried}, {"StepScopes", {scopes}}}, {{"is_test", true}}),
           body);
  }

  // Each branch is a `conditional_block` of its own, and `select_input` then picks the results of
  // the one that ran.
  void write_branches(schema::Block& block, const TargetOp& op) {
    const std::string stem = name_of(op.outputs[0]);
    const std::string holds = name_of(op.inputs[0]);
    const std::string fails = declare(block, {stem + "@not", DType::boolean}).name();
    const std::string mask = declare(block, {stem + "@mask", DType::int32}).name();
    std::array<Names, 2> results;
    for (const int side : {0, 1}) {
      for (const Value output : op.outputs) {
        Variable result = program_.variables.at(output);
        result.name += side == 0 ? "@then" : "@else";
        results.at(side).push_back(declare(block, result).name());
      }
      if (side == 1) add_op(block, "logical_not", {{"X", {holds}}}, {{"Out", {fails}}});
      const schema::Block& branch = write_inner(block, op.blocks[side], results.at(side));
      const std::string scope = declare(block, text(stem, "@scope", side), step_scopes).name();
      attach(
          add_op(block, "conditional_block",
                 {{"Cond", {side == 0 ? holds : fails}}, {"Input", read_by(branch)}},
                 {{"Out", results.at(side)}, {"Scope", {scope}}}, {{"is_scalar_condition", true}}),
          branch);
    }
    add_op(block, "cast", {{"X", {holds}}}, {{"Out", {mask}}},
           {{"in_dtype", dtype_number(DType::boolean)}, {"out_dtype", dtype_number(DType::int32)}});
    for (std::size_t index = 0; index < op.outputs.size(); ++index) {
      add_op(block, "select_input",
             {{"X", {results[1][index], results[0][index]}}, {"Mask", {mask}}},
             {{"Out", {name_of(op.outputs[index])}}});
    }
  }

  const TargetProgram& program_;
  schema::Program result_;
  // Maps each input of a loop's body to the loop's output, since one variable holds both.
  std::map<Value, Value> aliases_;
};

template <class Number>
void append_number(OutputFile& file, Number number) {
  file.append({reinterpret_cast<const char*>(&number), sizeof number});
}

// The file holds the tensors end to end, sorted by name. The names themselves are not stored.
std::filesystem::path save_parameters(const TargetProgram& program, std::filesystem::path path) {
  std::map<std::string, Tensor> parameters;
  for (const Value constant : program.constants)
    parameters[program.variables.at(constant).name] = program.variables.at(constant).values;
  OutputFile file(std::move(path));
  for (auto& [name, values] : parameters) {
    if (stored_dtype(values.dtype()) != values.dtype())
      values = values.cast(stored_dtype(values.dtype()));
    schema::TensorType type;
    describe(type, values.dtype(), values.shape());
    // Three fields that are all zero: a version, the number of LoD levels, and the tensor's
    // version.
    file.append(std::string(4 + 8 + 4, '\0'));
    append_number(file, static_cast<std::int32_t>(type.ByteSizeLong()));
    file.append(type.SerializeAsString());
    file.append(bytes_of(values));
  }
  return file.close();
}

}  // namespace

std::vector<std::filesystem::path> save(const TargetProgram& program,
                                        const std::filesystem::path& folder,
                                        const std::map<std::string, std::string>& metadata) {
  for (const auto& [value, variable] : program.variables) {
    require(variable.name != "feed" && variable.name != "fetch",
            "PaddlePaddle reserves the name \"", variable.name, "\"");
  }
  OutputFile model(folder / "inference.pdmodel");
  model.append(ProgramWriter(program).write(metadata).SerializeAsString());
  return {save_parameters(program, folder / "inference.pdiparams"), model.close()};
}

}  // namespace netlift::write::paddle
