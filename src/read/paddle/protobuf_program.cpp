#include <algorithm>

#include "base/budget.h"
#include "base/fail.h"
#include "graph/network.h"
#include "netlift/paddle.schema.h"
#include "read/common/names.h"
#include "read/paddle/program.h"
#include "read/protobuf/parse.h"

namespace netlift::paddle {
namespace {

// Two of Paddle's codes for the type of a variable.
constexpr int dense_tensor = 7;
constexpr int tensor_array = 13;

// These record an op's role in training, its device and the Python code that made it.
constexpr std::string_view op_records = "op_role op_role_var op_namescope op_callstack op_device";

// Paddle's AttrType, in the order of its codes.
enum Kind : std::uint8_t {
  int_value,
  float_value,
  text_value,
  ints,
  floats,
  texts,
  bool_value,
  bools,
  block,
  long_value,
  blocks,
  longs,
  doubles,
  variable,
  variables,
  double_value,
  scalar,
  scalars,
};

template <class T>
Tensor one(T value) {
  return Tensor::of<T>({}, {value});
}

template <class T>
Tensor list(const google::protobuf::RepeatedField<T>& values) {
  return Tensor::copy_of<T>({values.size()}, {values.data(), values.data() + values.size()});
}

// The schema leaves out the field for a complex value.
bool is_real(const schema::Scalar& scalar) { return scalar.unknown_fields().empty(); }

double number_of(const schema::Scalar& scalar) {
  if (scalar.has_long_value()) return static_cast<double>(scalar.long_value());
  return scalar.has_bool_value() ? static_cast<double>(scalar.bool_value()) : scalar.double_value();
}

Tensor list(const google::protobuf::RepeatedPtrField<schema::Scalar>& scalars) {
  Tensor numbers(DType::float64, {scalars.size()});
  std::ranges::transform(scalars, numbers.values<double>().begin(), number_of);
  if (!std::ranges::all_of(scalars, &schema::Scalar::has_long_value)) return numbers;
  Tensor whole(DType::int64, {scalars.size()});
  std::ranges::transform(scalars, whole.values<std::int64_t>().begin(),
                         &schema::Scalar::long_value);
  return whole;
}

OpAttribute attribute_value(const schema::Attribute& attribute) {
  if (!attribute.unknown_fields().empty()) return {};
  switch (attribute.kind()) {
    case int_value: return one(attribute.int_value());
    case float_value: return one(attribute.float_value());
    case text_value: return attribute.text();
    case ints: return list(attribute.ints());
    case floats: return list(attribute.floats());
    case bool_value: return one(attribute.bool_value());
    case bools: return list(attribute.bools());
    case long_value: return one<std::int64_t>(attribute.long_value());
    case longs: return list(attribute.longs());
    case doubles: return list(attribute.doubles());
    case double_value: return one(attribute.double_value());
    case scalar:
      if (!is_real(attribute.scalar())) return {};
      if (attribute.scalar().has_long_value())
        return one<std::int64_t>(attribute.scalar().long_value());
      return one(number_of(attribute.scalar()));
    case scalars:
      if (!std::ranges::all_of(attribute.scalars(), is_real)) return {};
      return list(attribute.scalars());
    default: return {};
  }
}

std::vector<Slot> slots_of(const google::protobuf::RepeatedPtrField<schema::Slot>& slots) {
  std::vector<Slot> result;
  for (const schema::Slot& slot : slots) {
    require(!slot.name().empty(), "an op has an operand without a name");
    if (slot.variables().empty() || slot.name() == no_onednn_slot) continue;
    result.push_back({slot.name(), {slot.variables().begin(), slot.variables().end()}});
  }
  return result;
}

Declaration declaration_of(const schema::TensorType& type) {
  const std::optional<DType> dtype = dtype_numbered(type.element());
  require(dtype.has_value(), ErrorKind::unsupported, "the element type ", type.element(),
          " is not supported");
  return {*dtype, declared_shape({type.sizes().begin(), type.sizes().end()})};
}

const std::string& only_variable(const std::vector<Slot>& slots) {
  require(slots.size() == 1 && slots[0].variables.size() == 1,
          "a feed or fetch op must name one variable");
  return slots[0].variables[0];
}

class ProtobufConverter {
 public:
  explicit ProtobufConverter(const schema::Program& source) : source_(source) {}

  Program convert() && {
    if (const std::int64_t number = source_.version().number(); number >= 1'000'000) {
      program_.saved_with =
          text("PaddlePaddle ", number / 1'000'000, ".", number / 1000 % 1000, ".", number % 1000);
    }
    std::multimap<std::int64_t, std::string> inputs;
    for (Operation& op : convert_block(0, 0)) {
      if (op.type == "feed") {
        inputs.emplace(OpAttributes(op.attributes).integer("col"), only_variable(op.outputs));
      } else if (op.type == "fetch") {
        const std::string& name = only_variable(op.inputs);
        add_fetch(program_, program_.block, OpAttributes(op.attributes).integer("col"), name, name);
      } else {
        program_.block.push_back(std::move(op));
      }
    }
    for (const auto& [column, name] : inputs) program_.inputs.push_back(name);
    return std::move(program_);
  }

 private:
  Block convert_block(int index, int depth) {
    require(index >= 0 && index < source_.blocks_size() && used_blocks_.insert(index).second,
            "the program's block ", index, " is missing or used twice");
    Budget::check(&Limits::nesting, depth, "the nesting of blocks");
    Block result;
    for (const schema::Variable& one : source_.blocks(index).variables()) {
      if (one.type().kind() == tensor_array) {
        // In this format no op creates a tensor array. It starts empty when its block is entered.
        program_.variables.emplace(one.name(), Declaration{DType::list});
        result.push_back({"create_array", {}, {{"Out", {one.name()}}}});
      }
      if (one.type().kind() != dense_tensor) continue;
      program_.variables.emplace(one.name(), declaration_of(one.type().dense().tensor()));
      if (one.persistable()) program_.parameters.insert(one.name());
    }
    for (const schema::Op& op : source_.blocks(index).ops()) result.push_back(convert(op, depth));
    return result;
  }

  Operation convert(const schema::Op& source, int depth) {
    Operation op{source.type(), slots_of(source.inputs()), slots_of(source.outputs())};
    // A field that the schema lacks may change the result. As an unread attribute it blocks the op.
    if (!source.unknown_fields().empty()) op.attributes["an unknown field"] = {};
    for (const schema::Attribute& attribute : source.attributes()) {
      const std::string& name = attribute.name();
      if (op.type == "feed" && name == "op_namescope" && attribute.text().starts_with(state_mark))
        program_.states[only_variable(op.outputs)] = attribute.text().substr(state_mark.size());
      if (is_among(name, op_records)) continue;
      if (attribute.kind() == block) {
        op.blocks.push_back(convert_block(attribute.block(), depth + 1));
      } else if (attribute.kind() == variable) {
        op.inputs.push_back({name, {attribute.variable()}});
      } else if (attribute.kind() == variables) {
        op.inputs.push_back({name, {attribute.variables().begin(), attribute.variables().end()}});
      } else {
        op.attributes[name] = attribute_value(attribute);
      }
    }
    return op;
  }

  const schema::Program& source_;
  Program program_;
  std::set<int> used_blocks_;
};

std::map<std::string, std::string> metadata_in(const schema::Block& main) {
  std::map<std::string, std::string> metadata;
  if (main.ops().empty()) return metadata;
  for (const schema::Attribute& attribute : main.ops().rbegin()->attributes()) {
    const auto& lines = attribute.texts();
    if (lines.empty() || lines[0] != metadata_mark) continue;
    for (int key = 1; key + 1 < lines.size(); key += 2) metadata[lines[key]] = lines[key + 1];
  }
  return metadata;
}

}  // namespace

Program read_protobuf_program(const files::Path& path) {
  schema::Program source;
  protobuf::parse_file(path, "program", protobuf::paddle_schema, source);
  Program program = ProtobufConverter(source).convert();
  program.metadata = metadata_in(source.blocks(0));
  return program;
}

Declaration parse_tensor_type(const std::string& message) {
  schema::TensorType type;
  require(type.ParseFromString(message), "a tensor's description is damaged");
  return declaration_of(type);
}

}  // namespace netlift::paddle
