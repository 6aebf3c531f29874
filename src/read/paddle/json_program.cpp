#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/budget.h"
#include "base/fail.h"
#include "read/common/names.h"
#include "read/paddle/ops/table.h"
#include "read/paddle/program.h"

namespace netlift::paddle {
namespace {

using Json = nlohmann::json;
using Names = std::vector<std::string>;

constexpr std::uintmax_t most_bytes = 256 << 20;

// The keys of an op: its name, operands, results, attributes and blocks. The last three hold flags
// of its results, and hints for distributing and quantising it, none of which changes a result.
constexpr std::string_view op_keys = "# I O A regions OA DA QA";

// A name without its dialect: "conv2d" of "1.conv2d".
std::string kind_of(const Json& object) {
  const auto& name = object.at("#").get_ref<const std::string&>();
  return name.substr(name.find('.') + 1);
}

// The name to look up in the table. A custom op, or one of oneDNN's dialect, keeps its prefix if a
// standard op has the same name, so that it is refused and not taken for that one.
std::string type_of(const Json& op) {
  const auto& name = op.at("#").get_ref<const std::string&>();
  const bool is_standard =
      name.starts_with("0.") || name.starts_with("1.") || name.starts_with("2.");
  return is_standard || table().find(kind_of(op)) == nullptr ? kind_of(op) : name;
}

const Json& list_at(const Json& object, const char* key) {
  static const Json none = Json::array();
  const auto found = object.find(key);
  require(found == object.end() || found->is_array(), "\"", key, "\" must be a list");
  return found == object.end() ? none : *found;
}

// nlohmann::json would silently truncate a fraction, and wrap a number that is too large.
std::int64_t integer_of(const Json& number) {
  require(number.is_number_integer() &&
              (!number.is_number_unsigned() || number.get<std::uint64_t>() <= INT64_MAX),
          "the program has ", number.is_number() ? number.dump() : number.type_name(),
          " in place of a whole number of 64 bits");
  return number.get<std::int64_t>();
}

// JSON has no infinity and no NaN, so Paddle writes those as words under the key "VD".
Json plain_value(const Json& item) {
  if (!item.is_object()) return item.is_array() ? Json() : item;
  if (!item.contains("VD")) return item.at("D").is_structured() ? Json() : item.at("D");
  const auto& word = item.at("VD").get_ref<const std::string&>();
  require(word == "NaN" || word == "INF" || word == "-INF", "\"", word, "\" is not a number");
  return word == "NaN" ? NAN : word == "INF" ? HUGE_VAL : -HUGE_VAL;
}

OpAttribute numbers_of(const std::vector<Json>& items, const std::vector<std::int64_t>& shape) {
  const bool is_whole = std::ranges::none_of(items, &Json::is_number_float);
  Tensor numbers(is_whole ? DType::int64 : DType::float64, shape);
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Json& item = items[index];
    if (!item.is_number() && !item.is_boolean()) return {};
    const Json number = item.is_boolean() ? Json(item.get<bool>() ? 1 : 0) : item;
    if (is_whole) {
      numbers.values<std::int64_t>()[index] = integer_of(number);
    } else {
      numbers.values<double>()[index] = number.get<double>();
    }
  }
  const bool is_flag = !items.empty() && std::ranges::all_of(items, &Json::is_boolean);
  return is_flag ? numbers.cast(DType::boolean) : numbers;
}

OpAttribute attribute_value(const Json& attribute) {
  const auto data = attribute.find("D");
  if (data != attribute.end() && data->is_string()) return data->get<std::string>();
  if (data == attribute.end() || !data->is_array()) return numbers_of({plain_value(attribute)}, {});
  // A scalar is a list of its dtype's name and its value. A complex one, with two values, is
  // refused.
  if (kind_of(attribute) == "a_scalar") {
    if (data->size() != 2) return {};
    return numbers_of({plain_value(data->at(1))}, {});
  }
  std::vector<Json> items;
  for (const Json& item : *data) items.push_back(plain_value(item));
  return numbers_of(items, {std::ssize(items)});
}

std::optional<Declaration> declaration_of(const Json& type) {
  static const std::map<std::string, DType> dtypes{
      {"t_f32", DType::float32}, {"t_f16", DType::float16},   {"t_bf16", DType::bfloat16},
      {"t_f64", DType::float64}, {"t_c64", DType::complex64}, {"t_i8", DType::int8},
      {"t_i16", DType::int16},   {"t_i32", DType::int32},     {"t_i64", DType::int64},
      {"t_ui8", DType::uint8},   {"t_bool", DType::boolean}};
  if (kind_of(type) == "t_dense_tensor_array") return Declaration{DType::list};
  if (kind_of(type) != "t_dtensor") return std::nullopt;
  const std::string element = kind_of(type.at("D").at(0));
  require(dtypes.contains(element), ErrorKind::unsupported, "the element type \"", element,
          "\" is not supported");
  std::vector<std::int64_t> sizes;
  for (const Json& size : type.at("D").at(1).get_ref<const Json::array_t&>())
    sizes.push_back(integer_of(size));
  return Declaration{dtypes.at(element), declared_shape(sizes)};
}

Operation rebinding(Names targets, Names sources) {
  require(targets.size() == sources.size(), "a block passes ", sources.size(), " values where ",
          targets.size(), " are expected");
  return {std::string(rebind), {{"X", std::move(sources)}}, {{"Out", std::move(targets)}}};
}

Names variables_in(const std::vector<Slot>& slots) {
  Names names;
  for (const Slot& slot : slots) {
    names.insert(names.end(), slot.variables.begin(), slot.variables.end());
  }
  return names;
}

// A JSON program numbers its values, each of which is written once. This turns them into named
// variables: a list becomes one variable for each item, and an op that works in place writes to its
// operand's variable.
class JsonConverter {
 public:
  Program convert(const Json& root) && {
    const Json& base = root.at("base_code");
    require(base.at("magic") == "pir", "this JSON is not a PaddlePaddle program");
    program_.json_version = integer_of(base.at("version"));
    program_.saved_with = text("PaddlePaddle 3 (program version ", program_.json_version, ")");
    program_.block = convert_block(only_block(root.at("program"), 0), {}, 0);
    return std::move(program_);
  }

 private:
  static const Json& only_block(const Json& owner, std::size_t region) {
    const Json& blocks = owner.at("regions").at(region).at("blocks");
    require(blocks.size() == 1, ErrorKind::unsupported, "a region of ", blocks.size(),
            " blocks is not supported");
    return blocks.at(0);
  }

  Names declare(const Json& value, const char* key, std::string name = "") {
    const std::int64_t number = integer_of(value.at(key));
    if (name.empty()) name = text("%", number);
    const Json& type = value.at("TT");
    const bool is_list = kind_of(type) == "t_vec";
    Names names;
    const auto add = [&](const std::string& variable, const Json& its_type) {
      names.push_back(variable);
      if (const auto declaration = declaration_of(its_type)) {
        program_.variables[variable] = *declaration;
      }
    };
    if (is_list) {
      for (const Json& item : list_at(type, "D")) add(text(name, ".", names.size()), item);
    } else if (kind_of(type) != "NULL") {
      add(name, type);
    }
    return values_[number] = names;
  }

  std::vector<Slot> operands_of(const Json& source) const {
    std::vector<Slot> slots;
    for (const Json& operand : list_at(source, "I")) {
      const std::int64_t number = integer_of(operand.at("%"));
      const auto found = values_.find(number);
      require(number == 0 || found != values_.end(), "the value %", number, " is never computed");
      slots.push_back({"", number == 0 ? Names() : found->second});
    }
    return slots;
  }

  void alias(const Json& result, Names names) {
    values_[integer_of(result.at("%"))] = std::move(names);
  }

  // The block's yield op assigns to the variables in `results`.
  Block convert_block(const Json& source, const Names& results, int depth) {
    Budget::check(&Limits::nesting, depth, "the nesting of blocks");
    Block block;
    for (const Json& item : list_at(source, "ops")) {
      Operation op{type_of(item)};
      if (op.type == "p") {
        const auto name = item.at("A").at(3).get<std::string>();
        declare(item.at("O"), "%", name);
        // A parameter's first flag says whether it was saved. An RNN's dropout state is not.
        const Json& marks = list_at(item, "OA");
        if (marks.empty() || marks[0] != 0) program_.parameters.insert(name);
        continue;
      }
      op.inputs = operands_of(item);
      for (const Json& attribute : list_at(item, "A")) {
        op.attributes[attribute.at("N").get<std::string>()] = attribute_value(attribute.at("AT"));
      }
      // An unknown key may change the result. As an unread attribute it blocks the op.
      for (const auto& entry : item.items()) {
        if (!is_among(entry.key(), op_keys)) op.attributes[entry.key()] = {};
      }
      if (op.type == "yield") {
        block.push_back(rebinding(results, variables_in(op.inputs)));
      } else if (op.type == "while") {
        add_loop(item, std::move(op), block, depth);
      } else if (!take_input_or_output(item, op, block) && !take_list_op(item, op)) {
        block.push_back(with_results(item, std::move(op), depth));
      }
    }
    return block;
  }

  // Handles an op that declares one of the model's inputs or outputs. False for any other op.
  bool take_input_or_output(const Json& source, const Operation& op, Block& block) {
    OpAttributes attributes(op.attributes);
    if (op.type == "data" || op.type == "feed") {
      program_.inputs.push_back(attributes.string("name", ""));
      declare(source.at("O").at(0), "%", program_.inputs.back());
    } else if (op.type == "fetch") {
      const Names names = variables_in(op.inputs);
      require(names.size() == 1, "a fetch op must name one value");
      add_fetch(program_, block, attributes.integer("col"), attributes.string("name", ""),
                names[0]);
    } else {
      return op.type == "shadow_output";  // It only gives a value a name in Paddle's scope.
    }
    return true;
  }

  // Handles an op that only packs or unpacks a list of values. False for any other op.
  bool take_list_op(const Json& source, const Operation& op) {
    if (source.at("#") != "0." + op.type) return false;
    const Names items = variables_in(op.inputs);
    const Json& results = list_at(source, "O");
    if (op.type == "combine") {
      alias(results.at(0), items);
    } else if (op.type == "split") {
      require(items.size() == results.size(), "a list of ", items.size(), " is split into ",
              results.size());
      for (std::size_t index = 0; index < items.size(); ++index)
        alias(results[index], {items[index]});
    } else if (op.type == "slice") {
      const std::int64_t index = OpAttributes(op.attributes).integer("index");
      require(index >= 0 && index < std::ssize(items), "a list has no item ", index);
      alias(results.at(0), {items[index]});
    } else {
      return false;
    }
    return true;
  }

  Operation with_results(const Json& source, Operation op, int depth) {
    for (const Json& result : list_at(source, "O"))
      op.outputs.push_back({"", declare(result, "%")});
    for (std::size_t region = 0; region < list_at(source, "regions").size(); ++region) {
      if (op.type != "if") break;
      op.blocks.push_back(
          convert_block(only_block(source, region), variables_in(op.outputs), depth + 1));
    }
    // A name that ends in "_" marks an op that works in place. So does array_pop, without the mark.
    if (op.type.ends_with('_')) {
      op.type.pop_back();
    } else if (op.type != "array_pop") {
      return op;
    }
    // These overwrite only their statistics or their random state.
    if (op.type.ends_with("batch_norm") || op.type == "rnn" || op.outputs.empty()) return op;
    const std::size_t target = op.type == "assign_out" || op.type == "where" ? 1 : 0;
    require(target < op.inputs.size(), "an op that works in place has no operand");
    op.outputs[0].variables = op.inputs[target].variables;
    alias(source.at("O").at(0), op.inputs[target].variables);
    return op;
  }

  // A loop carries its condition, for which a variable is made up, and its block's arguments.
  void add_loop(const Json& source, Operation op, Block& block, int depth) {
    const Json& body = only_block(source, 0);
    Names carried{text("%while", ++loops_)};
    for (const Json& argument : list_at(body, "args")) {
      for (const std::string& name : declare(argument, "#")) carried.push_back(name);
    }
    const Json& results = list_at(source, "O");
    require(results.size() + 1 == carried.size(), "a loop carries ", carried.size() - 1,
            " values but has ", results.size(), " results");
    for (std::size_t index = 0; index < results.size(); ++index) {
      alias(results[index], {carried[index + 1]});
    }
    block.push_back(rebinding(carried, variables_in(op.inputs)));
    op.inputs = {{"Condition", {carried[0]}}};
    op.outputs = {{"Out", carried}};
    op.blocks.push_back(convert_block(body, carried, depth + 1));
    block.push_back(std::move(op));
  }

  Program program_;
  std::map<std::int64_t, Names> values_;
  int loops_ = 0;
};

}  // namespace

Program read_json_program(const files::Path& path) {
  const std::uintmax_t size = path.size();
  require(size <= most_bytes, ErrorKind::limit, "the program has ", size,
          " bytes, and the limit is ", most_bytes);
  try {
    return JsonConverter().convert(Json::parse(path.read()));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    fail("the program is damaged or cut short: ", cause.substr(cause.find(' ') + 1, 200));
  }
}

}  // namespace netlift::paddle
