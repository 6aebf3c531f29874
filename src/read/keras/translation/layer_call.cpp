#include "read/keras/translation/layer_call.h"

#include <algorithm>
#include <cmath>

#include "compose/math.h"
#include "compose/require.h"
#include "ops/unsupported.h"
#include "read/keras/functions/functions.h"
#include "read/keras/layers/layers.h"
#include "read/keras/translation/promotion.h"
#include "read/keras/translation/translator.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

// The range of the uniform random values that stand in for a missing weight. A kernel's range
// preserves the variance of its input, so activations in a deep network neither vanish nor explode.
std::pair<double, double> random_range(WeightRole role, const Sizes& shape) {
  if (role == WeightRole::scale || role == WeightRole::variance) return {0.8, 1.2};
  if (role == WeightRole::counter) return {1, 2};
  if (role != WeightRole::kernel || shape.empty()) return {-0.1, 0.1};
  const std::int64_t fan_in = product(std::span(shape).first(shape.size() - 1));
  const double limit = std::sqrt(3.0 / static_cast<double>(std::max<std::int64_t>(fan_in, 1)));
  return {-limit, limit};
}

void collect_elements(Json values, std::span<const std::int64_t> shape,
                      std::vector<Json>& elements) {
  require(shape.empty() ? !values.is_list() : std::cmp_equal(values.size(), shape[0]),
          "the rows of a constant differ in length");
  if (shape.empty()) return elements.push_back(values);
  for (const Json item : values.items()) collect_elements(item, shape.subspan(1), elements);
}

Json first_element(Json values) { return values.is_list() ? first_element(values.at(0)) : values; }

bool holds_fraction(Json values) {
  return values.is_list() ? std::ranges::any_of(values.items(), holds_fraction)
                          : values.is_number() && !values.is_integer();
}

// A stand-in for x that blocks a run only if some output depends on it.
Wire as_unsupported(Wire x, const Error& cause) {
  return emit(ops::Unsupported{cause.what(), {{x.dtype(), x.shape()}}}, {x});
}

int rank_of(Json values) { return values.is_list() ? 1 + rank_of(values.at(0)) : 0; }

}  // namespace

std::vector<Wire> KerasTensors::values() const {
  std::vector<Wire> values;
  for (const KerasTensor& source : *this) values.push_back(source.value);
  return values;
}

bool KerasTensors::any_follows_unsupported() const {
  return std::ranges::any_of(*this, &KerasTensor::follows_unsupported);
}

bool KerasTensors::any_has_mask() const {
  return std::ranges::any_of(*this, [](const KerasTensor& source) { return bool(*source.mask); });
}

LayerCall::LayerCall(Translator& translator, Layer& layer, KerasTensors inputs)
    : translator(translator), layer(layer), inputs(std::move(inputs)) {
  for (const auto& [key, value] : layer.config.members()) {
    if (key != "dtype" || layer.kind == Layer::Kind::function) settings.set(key, value);
  }
  // A layer that records no dtype computes in the dtype of its input.
  if (!this->inputs.empty() && is_float(this->inputs[0].value.dtype())) {
    dtype_ = this->inputs[0].value.dtype();
    half_dtype_ = this->inputs[0].half_dtype;
    weight_dtype_ = half_dtype_.value_or(dtype_);
  }
  if (layer.kind != Layer::Kind::function) read_policy();
}

void LayerCall::read_policy() {
  std::string name = policy_name(layer.config["dtype"]);
  const bool is_mixed = name.starts_with("mixed_");
  const std::optional<DType> named = dtype_named(is_mixed ? name.substr(6) : name);
  // Before 2.4, "dtype" records the dtype of the layer's input and is no policy.
  has_integer_policy_ = named && !is_float(*named) && dialect().is_surely_since({2, 4});
  if (!named || !is_float(*named)) return;
  weight_dtype_ = is_mixed ? DType::float32 : *named;
  dtype_ = is_16_bit_float(*named) ? DType::float32 : *named;
  half_dtype_ = is_16_bit_float(*named) ? named : std::nullopt;
}

LayerCall LayerCall::sublayer_call(Layer& wrapped, KerasTensors inputs) const {
  LayerCall call(translator, wrapped, std::move(inputs));
  call.training = training;
  return call;
}

bool LayerCall::is_training(bool by_default) const {
  if (!training.exists()) return false;
  if (training && !training.is_boolean() && !training.is_integer()) {
    not_supported("its `training` is a tensor, which is not supported");
  }
  // From 3.0 to 3.15, predict() overrides a call's own `training` argument.
  return (training ? training.boolean() : by_default) &&
         (major_version() < 3 || dialect().is_since({3, 16}));
}

void LayerCall::check_training() const {
  for (const char* key : {"rate", "stddev", "dropout", "recurrent_dropout", "drop_path_rate"}) {
    if (layer.config[key].is_number() && layer.config[key].number() > 0 && is_training()) {
      not_supported("it is called with training=True, so its result is random");
    }
  }
}

void LayerCall::check_policy() const {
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

KerasTensors LayerCall::run() {
  if (layer.kind == Layer::Kind::model) return translator.run_model(*this);
  if (layer.kind == Layer::Kind::built_in) check_policy();
  if (settings.integer("lora_rank", 0) > 0 && dialect().has_legacy_weights) {
    not_supported("its LoRA adapters are stored apart; a .keras file has them merged");
  }
  settings.ignore("lora_alpha");
  check_training();

  const bool is_function = is_function_call(layer);
  require(is_function || !inputs.empty(), "it is called on no tensor");
  KerasTensors outputs =
      is_function ? translate_function(*this) : layer_builder(layer, dialect())(*this);
  settings.require_all_read();
  for (KerasTensor& output : outputs) {
    if (!is_function && output.value.dtype() == DType::float32) output.half_dtype = half_dtype_;
  }
  return outputs;
}

const Dialect& LayerCall::dialect() const { return translator.dialect(); }

Graph& LayerCall::graph() const { return translator.graph(); }

DType LayerCall::dtype() const {
  if (has_integer_policy_)
    not_supported("it computes in ", policy_name(layer.config["dtype"]),
                  ", which is not supported");
  return dtype_;
}

Layer& LayerCall::sublayer(std::string_view key) const {
  Layer* child = layer.child(key);
  require(child != nullptr, "it holds no ", key);
  return *child;
}

Wire LayerCall::input() const { return cast(autocast_input(), dtype()); }

Wire LayerCall::input(std::size_t index) const { return cast(autocast_input(index), dtype()); }

Wire LayerCall::autocast_input() const {
  require(inputs.size() == 1, "it takes one input but has ", inputs.size());
  return autocast_input(0);
}

Wire LayerCall::autocast_input(std::size_t index) const {
  require(index < inputs.size(), "it needs ", index + 1, " inputs but has ", inputs.size());
  const Wire x = inputs[index].value;
  return is_float(x.dtype()) ? cast(x, dtype_) : x;
}

bool LayerCall::has_mask_argument() {
  const Json argument = settings["mask"];
  return argument || (argument.exists() && major_version() < 3);
}

Wire LayerCall::mask() {
  const Wire weights = raw_mask();
  return weights ? to_bool(weights) : weights;
}

Wire LayerCall::raw_mask() {
  if (!has_mask_argument()) return inputs.empty() ? Wire() : *inputs[0].mask;
  // A layer that is given a list of masks takes the first.
  const Json argument = settings["mask"];
  if (!argument.is_list() || tensor(argument) != nullptr || is_constant(argument))
    return operand(argument);
  return argument.at(0) || major_version() < 3 ? operand(argument.at(0)) : *inputs.at(0).mask;
}

Wire LayerCall::output_mask() {
  const Wire used = propagated_mask(raw_mask());
  const Wire own = *inputs.at(0).mask;
  if (has_mask_by_position) return own;
  if (used.value() == own.value()) return used;
  // tf.keras, and Keras from 3.11, attach a `mask` argument to the output. Other releases use it
  // only inside the layer, and propagate the input's own mask.
  const auto propagates = [&] {
    return major_version() == 3 ? dialect().is_since({3, 11}) : !dialect().is_standalone();
  };
  if (!own) return mask_if(used, propagates);
  return propagates() ? used : own;
}

Wire LayerCall::propagated_mask(Wire given) const {
  if (!given || given.dtype() == DType::boolean) return given;
  const Wire mask = to_bool(given);
  // Before 3.15 a later layer might multiply by the mask's numbers. Booleans give the same result
  // only if they are all 0 or 1.
  if (dialect().is_surely_since({3, 15})) return mask;
  const Wire is_plain = equal(given, cast(mask, given.dtype()));
  try {
    return with_check(mask, is_plain, "a mask that it passes on may hold only zeros and ones");
  } catch (const Error& error) {
    // A constant mask fails the check right here. That matters only if a later layer uses it.
    return as_unsupported(mask, error);
  }
}

Wire LayerCall::mask_if(Wire mask, const std::function<bool()>& is_kept) const {
  try {
    return mask && is_kept() ? mask : Wire();
  } catch (const UnknownDialect& error) {
    return as_unsupported(mask, error);
  }
}

const KerasTensor* LayerCall::tensor(Json argument) const {
  const auto found = passed_tensors.find(argument);
  return found == passed_tensors.end() ? nullptr : &found->second;
}

Wire LayerCall::operand(Json argument) const {
  if (!argument) return {};
  if (const KerasTensor* source = tensor(argument)) return source->value;
  const Json values = unmarked(argument);
  if (!is_constant(values)) not_supported("it is given ", values, " where a tensor belongs");
  const DType plain = first_element(values).is_boolean() ? DType::boolean
                      : holds_fraction(values)           ? dtype_
                                                         : DType::int32;
  const std::string recorded = values.array_dtype();
  const std::optional<DType> dtype = recorded.empty() ? plain : dtype_named(recorded);
  if (!dtype) not_supported("a constant of the dtype ", recorded, " is not supported");
  return half_as_float32(constant(values, *dtype)).value;
}

KerasTensors LayerCall::tensors(Json argument, int rank) const {
  if (const KerasTensor* source = tensor(argument)) return *source;
  if (!argument) return {};
  const bool is_structure = is_constant(argument)
                                ? argument.array_dtype().empty() && !is_marked_constant(argument) &&
                                      rank_of(argument) > rank
                                : argument.is_list() || argument.is_object();
  if (!is_structure) return operand(argument);
  KerasTensors found;
  for (const Json item : argument.items()) {
    if (!item) not_supported("it is given None where a tensor belongs");
    for (const KerasTensor& source : tensors(item, rank)) found.push_back(source);
  }
  return found;
}

Wire LayerCall::constant(Json values, DType dtype) const {
  Sizes shape;
  for (Json row = values; row.is_list(); row = row.at(0)) shape.push_back(row.size());
  std::vector<Json> elements;
  collect_elements(values, shape, elements);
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

Wire LayerCall::weight(const std::string& name, const Sizes& shape, WeightRole role,
                       std::optional<Sizes> other_shape) {
  const DType dtype = role == WeightRole::counter ? DType::int64 : weight_dtype_;
  check_limits(dtype, shape);
  if (weights_declared_ == layer.weights.size()) {
    const bool is_trainable =
        role == WeightRole::kernel || role == WeightRole::offset || role == WeightRole::scale;
    const auto [low, high] = random_range(role, shape);
    layer.weights.push_back({name,
                             dtype,
                             shape,
                             std::move(other_shape),
                             is_trainable,
                             role == WeightRole::alias,
                             {.values = translator.missing_weight(dtype, shape, low, high)}});
  }
  const Weight& weight = layer.weights[weights_declared_++];
  require(weight.shape == shape, "one call needs its ", name, " to be ", weight.shape,
          " and another ", shape);
  return cast({graph(), graph().add_constant(weight.source.values)}, dtype_);
}

Wire LayerCall::add_bias(Wire x, const Sizes& shape, const std::string& name) {
  return settings.flag("use_bias", true) ? x + weight(name, shape, WeightRole::offset) : x;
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

KerasTensor half_as_float32(Wire x) {
  if (!is_16_bit_float(x.dtype())) return x;
  KerasTensor source(cast(x, DType::float32));
  source.half_dtype = x.dtype();
  return source;
}

}  // namespace netlift::keras
