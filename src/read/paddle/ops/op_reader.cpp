#include "read/paddle/ops/op_reader.h"

#include <algorithm>
#include <cctype>

#include "tensor/elements.h"

namespace netlift::paddle {
namespace {

// For training, for tuning, for tools, or for kernels that only Paddle's own passes select.
constexpr std::string_view hints =
    "is_test use_cudnn use_mkldnn use_onednn use_quantizer use_addto "
    "force_fp32_output exhaustive_search workspace_size_MB force_cpu place "
    "place_type name struct_name stop_gradient persistable with_quant_attr skip_quant "
    "out_threshold Out0_threshold Output0_threshold Y0_threshold X0_threshold Input0_threshold "
    "x_data_format y_data_format fuse_alpha fuse_beta fuse_brelu_threshold chunk_id inplace "
    "skip_eager_deletion_vars";

// Paddle's passes turn these on when they fuse ops, or quantise them.
constexpr std::string_view switches =
    "fuse_relu fuse_brelu fuse_with_relu fuse_activation fuse_residual_connection fuse_eltwise "
    "fuse_relu_before_depthwise_conv fused_reshape_X fused_reshape_Y fused_reshape_Out "
    "fused_transpose_X fused_transpose_Y fused_transpose_Out act";
constexpr std::string_view scales =
    "Scale_in Scale_out Scale_weights Scale_in_eltwise Scale_x Scale_y scale_x scale_y scale_out "
    "head_number";

std::string in_lower_case(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::vector<Slot> named(std::vector<Slot> slots, std::string_view names) {
  const std::vector<std::string_view> words = oplist::words_of(names);
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (!slots[index].name.empty()) continue;
    slots[index].name = index < words.size() ? std::string(words[index]) : text(index);
  }
  std::erase_if(slots, [](const Slot& slot) { return slot.variables.empty(); });
  return slots;
}

std::vector<std::string> variables_in(const std::vector<Slot>& slots, std::string_view names) {
  for (const std::string_view name : oplist::words_of(names)) {
    const auto found = std::ranges::find(slots, in_lower_case(name),
                                         [](const Slot& slot) { return in_lower_case(slot.name); });
    if (found != slots.end()) return found->variables;
  }
  return {};
}

}  // namespace

Call::Call(const Operation& op, const Scope& scope, std::string_view operands,
           std::string_view results)
    : Attributes(op.attributes),
      op_(op),
      scope_(scope),
      inputs_(named(op.inputs, operands)),
      outputs_(named(op.outputs, results)) {}

std::vector<std::string> Call::variables(std::string_view names) {
  for (const std::string_view name : oplist::words_of(names))
    slots_read_.insert(in_lower_case(name));
  return variables_in(inputs_, names);
}

Wire Call::value_of(const std::string& variable) const {
  const Wire value = scope_.find(variable);
  require(bool(value), "its operand \"", variable, "\" is not computed at inference");
  return value;
}

std::vector<Wire> Call::inputs(std::string_view names) {
  std::vector<Wire> values;
  for (const std::string& variable : variables(names)) {
    const Wire value = value_of(variable);
    const Shape declared = scope_.declared(variable).shape;
    const bool lacks_rank = !value.shape().is_ranked() && declared.is_ranked();
    values.push_back(lacks_rank ? oplist::with_rank(value, declared.rank()) : value);
  }
  return values;
}

Wire Call::elements(std::string_view names) {
  const std::vector<std::string> found = variables(names);
  require(found.size() == 1, "the operand \"", oplist::words_of(names)[0],
          "\" must be one tensor, not ", found.size());
  return value_of(found[0]);
}

Wire Call::input(std::string_view names) {
  elements(names);
  return inputs(names)[0];
}

Wire Call::optional_input(std::string_view names) {
  return variables(names).empty() ? Wire() : input(names);
}

std::pair<Wire, Wire> Call::aligned_pair() {
  const std::int64_t axis = integer("axis", -1);
  if (axis == -1) return {elements("X"), elements("Y")};
  const Wire x = input("X");
  const Wire y = input("Y");
  if (x.rank() == y.rank()) return {x, y};
  if (x.rank() > y.rank()) return {x, oplist::aligned(y, x, axis)};
  return {oplist::aligned(x, y, axis), y};
}

Wire Call::sizes(std::string_view names) {
  const std::vector<Wire> parts = inputs(names);
  if (!parts.empty()) {
    ignore(names);
    return size_list(parts[0], {parts.begin(), parts.end()});
  }
  if (!has(names)) return {};
  const Integers values = integers(names);
  return scope_.constant(Tensor::copy_of<std::int64_t>({std::ssize(values)}, values));
}

Wire Call::required_sizes(std::string_view names) {
  const Wire list = sizes(names);
  require(bool(list), "\"", oplist::words_of(names).back(), "\" is missing");
  return list;
}

Integers Call::known_integers(std::string_view names, Integers fallback) {
  const Wire list = sizes(names);
  if (!list) return fallback;
  require(list.fact().constant.has_values(), "\"", oplist::words_of(names).back(),
          "\" must be the same on every run");
  return integers_of(list.fact().constant.tensor());
}

std::int64_t Call::known_integer(std::string_view names, std::int64_t fallback) {
  const Integers values = known_integers(names, {fallback});
  require(values.size() == 1, "\"", oplist::words_of(names).back(), "\" must be one number, not ",
          values);
  return values[0];
}

Wire Call::scalar(std::string_view names, DType dtype, double fallback) {
  const Wire operand = optional_input(names);
  const Tensor attribute = tensor(names);
  if (!operand && !attribute) return scope_.constant(filled(dtype, {}, fallback));
  const Wire value = cast(operand ? operand : scope_.constant(attribute), dtype);
  return value.shape() == Shape{} ? value : reshape(value, {});
}

Tensor Call::listed_values() {
  Tensor values(DType::float32, {0});
  for (const std::string_view name : {"values", "bool_values", "fp16_values", "fp32_values",
                                      "fp64_values", "int32_values", "int64_values"}) {
    if (const Tensor listed = tensor(name); listed && listed.size() > 0) values = listed;
  }
  return values;
}

std::optional<DType> Call::dtype(std::string_view names) {
  if (!has(names)) return std::nullopt;
  if (is_text(names)) {
    const std::string name = string(names, "");
    if (name.starts_with("Undefined")) return std::nullopt;
    require(dtype_named(name).has_value(), "the dtype ", name, " is not supported");
    return dtype_named(name);
  }
  const std::int64_t code = integer(names);
  if (code < 0) return std::nullopt;
  require(dtype_numbered(code).has_value(), "the element type ", code, " is not supported");
  return dtype_numbered(code);
}

oplist::Layout Call::layout(int rank) {
  const std::string format = string("data_format data_layout", "NCHW");
  require(format.starts_with('N') || format == "AnyLayout", "the layout \"", format,
          "\" is not supported");
  return {format.ends_with('C'), rank};
}

void Call::require_inference() {
  require(flag("is_test", true), "it was saved in training mode, where its result is random");
}

std::string Call::only_result(std::string_view names) const {
  const std::vector<std::string> found = variables_in(outputs_, names);
  require(found.size() == 1, "the result \"", names, "\" must be one variable, not ", found.size());
  return found[0];
}

Declaration Call::declared_result(std::string_view names) const {
  return scope_.declared(only_result(names));
}

Wire Call::earlier_result(std::string_view names) const { return value_of(only_result(names)); }

void Call::withhold(std::string_view slots, std::string_view reason) {
  for (const std::string_view slot : oplist::words_of(slots)) {
    for (const std::string& variable : variables_in(outputs_, slot))
      write(variable, scope_.placeholder(variable, std::string(reason)));
  }
}

std::int64_t Call::result_count(std::string_view names) const {
  return std::ssize(variables_in(outputs_, names));
}

void Call::give(std::string_view names, const std::vector<Wire>& values) {
  const std::vector<std::string> targets = variables_in(outputs_, names);
  require(targets.empty() || targets.size() == values.size(), "the op has ", values.size(),
          " results but the program names ", targets.size());
  for (std::size_t index = 0; index < targets.size(); ++index) {
    // Before 2.5 Paddle had no scalars, and its programs declare a list of one in their place.
    const bool was_list =
        values[index].shape() == Shape{} && scope_.declared(targets[index]).shape == Shape{1};
    write(targets[index], was_list ? unsqueeze(values[index], {0}) : values[index]);
  }
}

Call::Results Call::finish() && {
  for (const Slot& slot : inputs_) {
    require(slots_read_.contains(in_lower_case(slot.name)), "the operand \"", slot.name,
            "\" is not supported");
  }
  // These choose a kernel of lower precision, if oneDNN is asked for.
  for (const std::string_view name : {"mkldnn_data_type", "onednn_data_type"}) {
    const std::string precision = string(name, "");
    require(!flag("use_mkldnn use_onednn") || precision.empty() || precision == "float32",
            "it asks oneDNN to compute in ", precision, ", which is not supported");
  }
  // A result that was not computed must not keep what its variable held before. Batch norm's
  // statistics, and a recurrent layer's random state, are the op's own operands.
  const std::vector<std::string> operands = reads_of(op_);
  for (const Slot& slot : outputs_) {
    for (const std::string& variable : slot.variables) {
      const bool is_stale =
          op_.blocks.empty() && scope_.find(variable) &&
          std::ranges::count(operands, variable) == 0 &&
          std::ranges::count(results_, variable, &Results::value_type::first) == 0;
      if (is_stale) write(variable, scope_.placeholder(variable));
    }
  }
  ignore(hints);
  ignore_while(switches, 0);
  ignore_while(scales, 1);
  require_all_read();
  return std::move(results_);
}

}  // namespace netlift::paddle
