#include "read/keras/call.h"

#include <algorithm>
#include <cmath>

#include "compose/require.h"
#include "ops/unsupported.h"
#include "read/keras/functions/functions.h"
#include "read/keras/layers/layers.h"
#include "read/keras/translate.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

bool is_narrow(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

// Random kernels keep the variance of what passes through them.
std::pair<double, double> random_range(Role role, const Sizes& shape) {
  if (role == Role::scale || role == Role::variance) return {0.8, 1.2};
  if (role == Role::counter) return {1, 2};
  if (role != Role::kernel || shape.empty()) return {-0.1, 0.1};
  const std::int64_t fan_in = product(std::span(shape).first(shape.size() - 1));
  const double limit = std::sqrt(3.0 / static_cast<double>(std::max<std::int64_t>(fan_in, 1)));
  return {-limit, limit};
}

void flatten(Json values, std::span<const std::int64_t> shape, std::vector<Json>& elements) {
  require(shape.empty() ? !values.is_list() : std::cmp_equal(values.size(), shape[0]),
          "the rows of a constant differ in length");
  if (shape.empty()) return elements.push_back(values);
  for (const Json item : values.items()) flatten(item, shape.subspan(1), elements);
}

// Keras 2 marks the constants within a first argument.
bool is_marked_constant(Json argument) { return argument.at(0).is("_CONSTANT_VALUE"); }

Json first_element(Json values) { return values.is_list() ? first_element(values.at(0)) : values; }

bool holds_fraction(Json values) {
  return values.is_list() ? std::ranges::any_of(values.items(), holds_fraction)
                          : values.is_number() && !values.is_integer();
}

// Stands for x, and refuses the outputs that come to depend on it.
Wire refusing(Wire x, const Error& cause) {
  return emit(ops::Unsupported{cause.what(), {{x.dtype(), x.shape()}}}, {x});
}

int rank_of(Json values) { return values.is_list() ? 1 + rank_of(values.at(0)) : 0; }

}  // namespace

std::vector<Wire> Flows::values() const {
  std::vector<Wire> values;
  for (const Flow& flow : *this) values.push_back(flow.value);
  return values;
}

bool Flows::any_follows_placeholder() const {
  return std::ranges::any_of(*this, &Flow::follows_placeholder);
}

bool Flows::any_has_mask() const {
  return std::ranges::any_of(*this, [](const Flow& flow) { return bool(*flow.mask); });
}

Call::Call(Translator& translator, Layer& layer, Flows inputs)
    : translator(translator), layer(layer), inputs(std::move(inputs)) {
  for (const auto& [key, value] : layer.config.members()) {
    if (key != "dtype" || layer.kind == Layer::Kind::function) settings.set(key, value);
  }
  // A layer that records no dtype works in that of its input.
  if (!this->inputs.empty() && is_float(this->inputs[0].value.dtype())) {
    dtype_ = this->inputs[0].value.dtype();
    narrow_ = this->inputs[0].narrow;
    weight_dtype_ = narrow_.value_or(dtype_);
  }
  if (layer.kind != Layer::Kind::function) read_policy();
}

void Call::read_policy() {
  std::string name = policy_name(layer.config["dtype"]);
  const bool is_mixed = name.starts_with("mixed_");
  const std::optional<DType> named = dtype_named(is_mixed ? name.substr(6) : name);
  // Earlier releases record the dtype of the layer's input there.
  has_integer_policy_ = named && !is_float(*named) && dialect().is_surely_since({2, 4});
  if (!named || !is_float(*named)) return;
  weight_dtype_ = is_mixed ? DType::float32 : *named;
  dtype_ = is_narrow(*named) ? DType::float32 : *named;
  narrow_ = is_narrow(*named) ? named : std::nullopt;
}

Call Call::inner(Layer& held, Flows inputs) const {
  Call call(translator, held, std::move(inputs));
  call.training = training;
  return call;
}

bool Call::is_training(bool by_default) const {
  if (!training.exists()) return false;
  if (training && !training.is_boolean() && !training.is_integer()) {
    not_supported("its `training` is a tensor, which is not supported");
  }
  // Before 3.16, Keras 3's predict() overrides what a call asked for.
  return (training ? training.boolean() : by_default) &&
         (generation() < 3 || dialect().is_since({3, 16}));
}

void Call::check_training() const {
  for (const char* key : {"rate", "stddev", "dropout", "recurrent_dropout", "drop_path_rate"}) {
    if (layer.config[key].is_number() && layer.config[key].number() > 0 && is_training()) {
      not_supported("it is called with training=True, so its result is random");
    }
  }
}

void Call::check_policy() const {
  const Json policy = layer.config["dtype"];
  const std::string name = policy_name(policy);
  if (name.find("_from_") != std::string::npos) {
    not_supported("the quantised dtype policy \"", name, "\" is not supported");
  }
  if (policy.is_object() && !dtype_named(name.starts_with("mixed_") ? name.substr(6) : name) &&
      !name.starts_with("infer") && name != "_infer") {
    not_supported("the dtype policy ", policy["class_name"], " is not supported");
  }
}

Flows Call::run() {
  if (layer.kind == Layer::Kind::model) return translator.run_model(*this);
  if (layer.kind == Layer::Kind::built_in) check_policy();
  if (settings.integer("lora_rank", 0) > 0 && dialect().has_listed_weights) {
    not_supported("its LoRA adapters are stored apart; a .keras file has them merged");
  }
  settings.ignore({"lora_alpha"});
  check_training();

  const bool is_function = is_function_call(layer);
  require(is_function || !inputs.empty(), "it is called on no tensor");
  Flows outputs = is_function ? translate_function(*this) : layer_function(layer, dialect())(*this);
  settings.require_all_read();
  for (Flow& output : outputs) {
    if (!is_function && output.value.dtype() == DType::float32) output.narrow = narrow_;
  }
  return outputs;
}

const Dialect& Call::dialect() const { return translator.dialect(); }

Graph& Call::graph() const { return translator.graph(); }

DType Call::dtype() const {
  if (has_integer_policy_)
    not_supported("it computes in ", policy_name(layer.config["dtype"]),
                  ", which is not supported");
  return dtype_;
}

Layer& Call::held(std::string_view key) const {
  Layer* child = layer.child(key);
  require(child != nullptr, "it holds no ", key);
  return *child;
}

Wire Call::input() const { return cast(moved_input(), dtype()); }

Wire Call::input(std::size_t index) const { return cast(moved_input(index), dtype()); }

Wire Call::moved_input() const {
  require(inputs.size() == 1, "it takes one input but has ", inputs.size());
  return moved_input(0);
}

Wire Call::moved_input(std::size_t index) const {
  require(index < inputs.size(), "it needs ", index + 1, " inputs but has ", inputs.size());
  const Wire x = inputs[index].value;
  return is_float(x.dtype()) ? cast(x, dtype_) : x;
}

bool Call::has_mask_argument() {
  const Json argument = settings["mask"];
  return argument || (argument.exists() && generation() < 3);
}

Wire Call::mask() {
  const Wire weights = mask_weights();
  return weights ? cast(weights, DType::boolean) : weights;
}

Wire Call::mask_weights() {
  if (!has_mask_argument()) return inputs.empty() ? Wire() : *inputs[0].mask;
  // A layer that is given a list of masks takes the first.
  const Json argument = settings["mask"];
  if (!argument.is_list() || tensor(argument) != nullptr || is_constant(argument))
    return operand(argument);
  return argument.at(0) || generation() < 3 ? operand(argument.at(0)) : *inputs.at(0).mask;
}

Wire Call::output_mask() {
  const Wire used = travelling_mask(mask_weights());
  const Wire own = *inputs.at(0).mask;
  if (has_mask_by_position) return own;
  if (used.value() == own.value()) return used;
  // Other releases use a `mask` argument within the layer alone.
  const auto hands_on = [&] {
    return generation() == 3 ? dialect().is_since({3, 11}) : !dialect().is_standalone();
  };
  if (!own) return mask_if(used, hands_on);
  return hands_on() ? used : own;
}

Wire Call::travelling_mask(Wire given) const {
  if (!given || given.dtype() == DType::boolean) return given;
  const Wire mask = cast(given, DType::boolean);
  // Before 3.15, a later layer might multiply by the numbers.
  if (dialect().is_surely_since({3, 15})) return mask;
  const Wire is_plain = compare(ops::Compare::Relation::equal, given, cast(mask, given.dtype()));
  try {
    return ops::provided(mask, is_plain, "a mask that it hands on may hold only zeros and ones");
  } catch (const Error& error) {
    // A constant is checked at once, though no layer may come to use it.
    return refusing(mask, error);
  }
}

Wire Call::mask_if(Wire mask, const std::function<bool()>& is_kept) const {
  try {
    return mask && is_kept() ? mask : Wire();
  } catch (const NotSupported& doubt) {
    return refusing(mask, doubt);
  }
}

const Flow* Call::tensor(Json argument) const {
  const auto found = passed.find(argument);
  return found == passed.end() ? nullptr : &found->second;
}

Wire Call::operand(Json argument) const {
  if (!argument) return {};
  if (const Flow* flow = tensor(argument)) return flow->value;
  const Json values = is_marked_constant(argument) ? argument.at(2) : argument;
  if (!is_constant(values)) not_supported("it is given ", values, " where a tensor belongs");
  const DType plain = first_element(values).is_boolean() ? DType::boolean
                      : holds_fraction(values)           ? dtype_
                                                         : DType::int32;
  const std::string recorded = values.array_dtype();
  const std::optional<DType> dtype = recorded.empty() ? plain : dtype_named(recorded);
  if (!dtype) not_supported("a constant of the dtype ", recorded, " is not supported");
  return widened(constant(values, *dtype)).value;
}

Flows Call::tensors(Json argument, int rank) const {
  if (const Flow* flow = tensor(argument)) return *flow;
  if (!argument) return {};
  const bool is_structure = is_constant(argument)
                                ? argument.array_dtype().empty() && !is_marked_constant(argument) &&
                                      rank_of(argument) > rank
                                : argument.is_list() || argument.is_object();
  if (!is_structure) return operand(argument);
  Flows flows;
  for (const Json item : argument.items()) {
    if (!item) not_supported("it is given None where a tensor belongs");
    for (const Flow& flow : tensors(item, rank)) flows.push_back(flow);
  }
  return flows;
}

Wire Call::constant(Json values, DType dtype) const {
  Sizes shape;
  for (Json row = values; row.is_list(); row = row.at(0)) shape.push_back(row.size());
  std::vector<Json> elements;
  flatten(values, shape, elements);
  Tensor tensor(dtype, shape);
  const ElementWriter<std::int64_t> integers(tensor);
  const ElementWriter<double> numbers(tensor);
  for (std::int64_t index = 0; index < tensor.size(); ++index) {
    const Json element = elements[index];
    element.is_integer() ? integers.set(index, element.integer())
                         : numbers.set(index, element.number());
  }
  return {graph(), graph().add_constant(tensor)};
}

Wire Call::weight(const std::string& name, const Sizes& shape, Role role,
                  std::optional<Sizes> other_shape) {
  const DType dtype = role == Role::counter ? DType::int64 : weight_dtype_;
  check_limits(dtype, shape);
  if (weights_declared_ == layer.weights.size()) {
    const bool is_trainable = role == Role::kernel || role == Role::offset || role == Role::scale;
    const auto [low, high] = random_range(role, shape);
    layer.weights.push_back({name,
                             dtype,
                             shape,
                             std::move(other_shape),
                             is_trainable,
                             role == Role::alias,
                             {.values = translator.missing_weight(dtype, shape, low, high)}});
  }
  const Weight& weight = layer.weights[weights_declared_++];
  require(weight.shape == shape, "one call needs its ", name, " to be ", weight.shape,
          " and another ", shape);
  return cast({graph(), graph().add_constant(weight.source.values)}, dtype_);
}

Wire Call::biased(Wire x, const Sizes& shape, const std::string& name) {
  return settings.flag("use_bias", true) ? x + weight(name, shape, Role::offset) : x;
}

bool is_constant(Json argument) {
  if (is_marked_constant(argument) || !argument.array_dtype().empty()) return true;
  if (!argument.is_list()) return argument.is_number() || argument.is_boolean();
  return argument.size() > 0 && std::ranges::all_of(argument.items(), [](Json item) {
           return item.array_dtype().empty() && !is_marked_constant(item) && is_constant(item);
         });
}

std::string policy_name(Json policy) {
  const Json config = policy["config"];
  if (config["mode"].is_string()) {
    return text(config["mode"].string(), "_from_", config["source_name"].string_or(""));
  }
  return (policy.is_object() ? config["name"] : policy).string_or("");
}

Flow widened(Wire x) {
  if (!is_narrow(x.dtype())) return x;
  Flow flow(cast(x, DType::float32));
  flow.narrow = x.dtype();
  return flow;
}

}  // namespace netlift::keras
