#include "read/paddle/ops/op_reader.h"

#include <algorithm>

#include "base/text/strings.h"
#include "compose/channels.h"
#include "compose/coordinates.h"
#include "compose/shapes.h"
#include "read/common/names.h"
#include "tensor/elements.h"

namespace netlift::paddle {
namespace {

// Attributes that cannot change an inference result. They are for training, for tuning, for tools,
// or for kernels that only Paddle's own passes select.
constexpr std::string_view hints =
    "is_test use_cudnn use_mkldnn use_onednn use_quantizer use_addto "
    "force_fp32_output exhaustive_search workspace_size_MB force_cpu place "
    "place_type name struct_name stop_gradient persistable with_quant_attr skip_quant "
    "out_threshold Out0_threshold Output0_threshold Y0_threshold X0_threshold Input0_threshold "
    "x_data_format y_data_format fuse_alpha fuse_beta fuse_brelu_threshold chunk_id inplace "
    "skip_eager_deletion_vars";

// Paddle's passes set these when they fuse or quantise ops. They are harmless only while the
// switches are off and the scales are 1.
constexpr std::string_view switches =
    "fuse_relu fuse_brelu fuse_with_relu fuse_activation fuse_residual_connection fuse_eltwise "
    "fuse_relu_before_depthwise_conv fused_reshape_X fused_reshape_Y fused_reshape_Out "
    "fused_transpose_X fused_transpose_Y fused_transpose_Out act";
constexpr std::string_view scales =
    "Scale_in Scale_out Scale_weights Scale_in_eltwise Scale_x Scale_y scale_x scale_y scale_out "
    "head_number";

std::vector<Slot> named(std::vector<Slot> slots, std::string_view names) {
  const std::vector<std::string_view> words = split_names(names);
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (!slots[index].name.empty()) continue;
    slots[index].name = index < words.size() ? std::string(words[index]) : text(index);
  }
  std::erase_if(slots, [](const Slot& slot) { return slot.variables.empty(); });
  return slots;
}

std::vector<std::string> variables_in(const std::vector<Slot>& slots, std::string_view names) {
  for (const std::string_view name : split_names(names)) {
    const auto found = std::ranges::find(slots, lower_case(name),
                                         [](const Slot& slot) { return lower_case(slot.name); });
    if (found != slots.end()) return found->variables;
  }
  return {};
}

}  // namespace

OpReader::OpReader(const Operation& op, const Scope& scope, std::string_view operands,
                   std::string_view results)
    : OpAttributes(op.attributes),
      op_(op),
      scope_(scope),
      inputs_(named(op.inputs, operands)),
      outputs_(named(op.outputs, results)) {}

std::vector<std::string> OpReader::variables(std::string_view names) {
  for (const std::string_view name : split_names(names)) slots_read_.insert(lower_case(name));
  return variables_in(inputs_, names);
}

Wire OpReader::value_of(const std::string& variable) const {
  const Wire value = scope_.find(variable);
  require(bool(value), "its operand \"", variable, "\" is not computed at inference");
  return value;
}

std::vector<Wire> OpReader::inputs(std::string_view names) {
  std::vector<Wire> values;
  for (const std::string& variable : variables(names)) {
    const Wire value = value_of(variable);
    const Shape declared = scope_.declared(variable).shape;
    const bool lacks_rank = !value.shape().is_ranked() && declared.is_ranked();
    values.push_back(lacks_rank ? reshape(value, {leading_sizes(value, declared.rank())}) : value);
  }
  return values;
}

Wire OpReader::any_rank_input(std::string_view names) {
  const std::vector<std::string> found = variables(names);
  require(found.size() == 1, "the operand \"", first_name(names), "\" must be one tensor, not ",
          found.size());
  return value_of(found[0]);
}

Wire OpReader::input(std::string_view names) {
  any_rank_input(names);
  return inputs(names)[0];
}

Wire OpReader::optional_input(std::string_view names) {
  return variables(names).empty() ? Wire() : input(names);
}

std::pair<Wire, Wire> OpReader::aligned_pair() {
  const std::int64_t axis = integer("axis", -1);
  if (axis == -1) return {any_rank_input("X"), any_rank_input("Y")};
  const Wire x = input("X");
  const Wire y = input("Y");
  if (x.rank() == y.rank()) return {x, y};
  if (x.rank() > y.rank()) return {x, align_at_axis(y, x, axis)};
  return {align_at_axis(x, y, axis), y};
}

Wire OpReader::sizes(std::string_view names) {
  const std::vector<Wire> parts = inputs(names);
  if (!parts.empty()) {
    ignore(names);
    return size_list(parts[0], {parts.begin(), parts.end()});
  }
  if (!has(names)) return {};
  const Integers values = integers(names);
  return scope_.constant(Tensor::copy_of<std::int64_t>({std::ssize(values)}, values));
}

Wire OpReader::required_sizes(std::string_view names) {
  const Wire list = sizes(names);
  require(bool(list), "\"", split_names(names).back(), "\" is missing");
  return list;
}

Integers OpReader::known_integers(std::string_view names, Integers fallback) {
  const Wire list = sizes(names);
  if (!list) return fallback;
  require(list.fact().constant.has_values(), "\"", split_names(names).back(),
          "\" must be the same on every run");
  return integers_of(list.fact().constant.tensor());
}

std::int64_t OpReader::known_integer(std::string_view names, std::int64_t fallback) {
  const Integers values = known_integers(names, {fallback});
  require(values.size() == 1, "\"", split_names(names).back(), "\" must be one number, not ",
          values);
  return values[0];
}

Wire OpReader::scalar(std::string_view names, DType dtype, double fallback) {
  const Wire operand = optional_input(names);
  const Tensor attribute = tensor(names);
  if (!operand && !attribute) return scope_.constant(filled(dtype, {}, fallback));
  return as_scalar(cast(operand ? operand : scope_.constant(attribute), dtype));
}

Tensor OpReader::listed_values() {
  Tensor values(DType::float32, {0});
  for (const std::string_view name : {"values", "bool_values", "fp16_values", "fp32_values",
                                      "fp64_values", "int32_values", "int64_values"}) {
    if (const Tensor listed = tensor(name); listed && listed.size() > 0) values = listed;
  }
  return values;
}

std::optional<DType> OpReader::dtype(std::string_view names) {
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

ChannelLayout OpReader::layout(int rank) {
  const std::string format = string("data_format data_layout", "NCHW");
  require(format.starts_with('N') || format == "AnyLayout", "the layout \"", format,
          "\" is not supported");
  return {format.ends_with('C'), rank};
}

void OpReader::require_inference() {
  require(flag("is_test", true), "it was saved in training mode, where its result is random");
}

std::string OpReader::only_result(std::string_view names) const {
  const std::vector<std::string> found = variables_in(outputs_, names);
  require(found.size() == 1, "the result \"", names, "\" must be one variable, not ", found.size());
  return found[0];
}

Declaration OpReader::declared_result(std::string_view names) const {
  return scope_.declared(only_result(names));
}

Wire OpReader::earlier_result(std::string_view names) const { return value_of(only_result(names)); }

void OpReader::refuse_outputs(std::string_view slots, std::string_view reason) {
  for (const std::string_view slot : split_names(slots)) {
    for (const std::string& variable : variables_in(outputs_, slot))
      write(variable, scope_.placeholder(variable, std::string(reason)));
  }
}

std::int64_t OpReader::result_count(std::string_view names) const {
  return std::ssize(variables_in(outputs_, names));
}

void OpReader::set_output(std::string_view names, const std::vector<Wire>& values) {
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

OpReader::Results OpReader::finish() && {
  for (const Slot& slot : inputs_) {
    require(slots_read_.contains(lower_case(slot.name)), "the operand \"", slot.name,
            "\" is not supported");
  }
  // These choose a kernel of lower precision, if oneDNN is asked for.
  for (const std::string_view name : {"mkldnn_data_type", "onednn_data_type"}) {
    const std::string precision = string(name, "");
    require(!flag("use_mkldnn use_onednn") || precision.empty() || precision == "float32",
            "it asks oneDNN to compute in ", precision, ", which is not supported");
  }
  // A result that the op names but netlift does not compute, such as dropout's mask, must not keep
  // its variable's earlier value. The exceptions are the op's own operands, such as batch norm's
  // statistics or a recurrent layer's random state, which inference leaves unchanged.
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
  ignore_if_off(switches, 0);
  ignore_if_off(scales, 1);
  require_all_read();
  return std::move(results_);
}

}  // namespace netlift::paddle
