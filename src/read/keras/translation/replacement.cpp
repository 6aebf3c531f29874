// What the user puts in a layer's place: an expression, their own code, or a mask.

#include <algorithm>
#include <iterator>

#include "base/text/suggestion.h"
#include "compose/custom.h"
#include "compose/expression.h"
#include "ops/unsupported.h"
#include "read/keras/functions/functions.h"
#include "read/keras/translate.h"

namespace netlift::keras {
namespace {

// After a layer's name among the replacements, this stands for the mask that the layer hands on.
constexpr std::string_view mask_ending = ":mask";

// A Lambda's config says whether it has a mask function. Without one it hands on no mask, unless it
// returns the very tensor that it was given. No other layer's config tells.
bool may_hand_on_mask(const Layer& layer, const Flows& inputs, Wire output) {
  if (is_function_call(layer)) return false;
  if (layer.type != "Lambda") return inputs.any_has_mask();
  return layer.config["mask"] || std::ranges::any_of(inputs, [&](const Flow& input) {
           return *input.mask && input.value.value() == output.value();
         });
}

}  // namespace

Flows Translator::without_masks(const Step& step, const Flows& operands) {
  Flows flows;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (step.references[index].use != Reference::Use::mask) flows.push_back(operands[index]);
  }
  return flows;
}

// What the caller's own code is given: the layer's inputs, constants included, and then its other
// tensors but for masks.
Flows Translator::with_constants(const Step& step, const Flows& operands) {
  if (is_function_call(*step.layer)) return without_masks(step, operands);
  Flows flows = bind(step, operands).inputs;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (step.references[index].use == Reference::Use::other_argument)
      flows.push_back(operands[index]);
  }
  return flows;
}

std::vector<Wire> Translator::stored_weights(Layer& layer, const Flows& inputs) {
  store(layer);
  const Call call(*this, layer, inputs);
  std::vector<Wire> weights;
  for (const SourceWeight& weight : layer.stored.value()) {
    const Wire values(graph(), graph().add_constant(weight.values));
    weights.push_back(is_float(values.dtype()) ? cast(values, call.dtype()) : values);
  }
  return weights;
}

Flows Translator::call_custom(const Step& step, const Flows& operands, const CustomLayer& code) {
  if (weights_ == nullptr && step.layer->type != "Lambda") {
    return placeholder(step, operands, "only the weights' file says which weights this layer has");
  }
  const Flows inputs = with_constants(step, operands);
  std::vector<Wire> wires = inputs.values();
  std::ranges::copy(stored_weights(*step.layer, inputs), std::back_inserter(wires));
  try {
    Flows outputs;
    for (const Wire value : emit_custom(graph(), code, wires, step.recorded.size())) {
      Flow& output = outputs.emplace_back(widened(value));
      if (value.dtype() == DType::float32 && !inputs.empty()) output.narrow = inputs[0].narrow;
      output.follows_placeholder = inputs.any_follows_placeholder();
      *output.mask = doubtful_mask(*step.layer, inputs, value);
    }
    return outputs;
  } catch (const Error&) {
    if (!operands.any_follows_placeholder()) throw;
    return placeholder(step, operands, "");
  }
}

Flows Translator::replace(const Step& step, const Flows& operands, const std::string& expression) {
  const Flows inputs = without_masks(step, operands);
  require(!inputs.empty() && step.recorded.size() <= 1,
          "--replace needs a layer with an input and one output, and this has ", inputs.size(),
          " and ", step.recorded.size());
  const std::vector<Wire> weights = stored_weights(*step.layer, inputs);
  try {
    Flow output = widened(netlift::expression(expression, inputs.values(), weights));
    if (output.value.dtype() == DType::float32) output.narrow = inputs[0].narrow;
    output.follows_placeholder = inputs.any_follows_placeholder();
    *output.mask = doubtful_mask(*step.layer, inputs, output.value);
    return output;
  } catch (const Error&) {
    const auto is_ranked = [](const Flow& input) { return input.value.shape().is_ranked(); };
    if (std::ranges::all_of(inputs, is_ranked)) throw;
    return placeholder(step, operands, "");
  }
}

// A mask that refuses only the outputs which come to depend on it.
Wire Translator::doubtful_mask(const Layer& layer, const Flows& inputs, Wire output) const {
  // An architecture alone gives no answers, and only a sequence has steps to mask.
  if (weights_ == nullptr || !output.shape().is_ranked() || output.rank() < 3 ||
      !may_hand_on_mask(layer, inputs, output)) {
    return {};
  }
  const std::string option = text("--replace '", layer.path, mask_ending);
  const std::string reason = text(
      "a later layer would use its mask, and the file does not say what that is; give ", option,
      "=input' if it hands on its input's mask, or ", option, "=none' if it hands on none");
  const Shape shape(std::vector<Dim>(output.rank() - 1, Dim::unknown()));
  return emit(ops::Unsupported{reason, {{DType::boolean, shape}}}, {output});
}

void Translator::replace_mask(const Step& step, const Flows& operands, Flows& outputs) const {
  const auto found = options_.replacements.find(text(step.layer->path, mask_ending));
  if (found == options_.replacements.end()) return;
  const Flows inputs = without_masks(step, operands);
  require(!inputs.empty(), "its mask cannot be replaced, as it has no input");
  Wire mask;
  if (found->second == "input") {
    mask = *inputs[0].mask;
  } else if (found->second != "none") {
    mask = cast(expression(found->second, inputs.values(), {}), DType::boolean);
  }
  outputs.at(0).mask = std::make_shared<Wire>(mask);
}

void Translator::check_replaced_names() {
  std::vector<std::string> names;
  for (const SourceLayer& layer : builder_.network().layers) {
    if (layer.origin->type != "InputLayer") names.push_back(layer.origin->name);
  }
  for (const auto& [key, expression] : options_.replacements) {
    const std::string name =
        key.ends_with(mask_ending) ? key.substr(0, key.size() - mask_ending.size()) : key;
    if (std::ranges::count(names, name) > 0) continue;
    fail("there is no layer named \"", name, "\" to replace", suggestion(name, names));
  }
}

}  // namespace netlift::keras
