// The part of Translator that puts something of the user's in a layer's place: an expression,
// custom code, or a rule for its output mask.

#include <algorithm>
#include <iterator>

#include "base/option.h"
#include "base/text/suggestion.h"
#include "compose/custom.h"
#include "compose/expression.h"
#include "ops/unsupported.h"
#include "read/keras/functions/functions.h"
#include "read/keras/translation/translator.h"

namespace netlift::keras {
namespace {

// The replacement "NAME:mask" says which mask the layer NAME attaches to its output.
constexpr std::string_view mask_ending = ":mask";

// Whether the replaced layer might attach a mask to its output. A Lambda does so only if its config
// has a mask function, or if it returns its masked input unchanged. A custom layer's config does
// not say, so it might whenever an input has a mask.
bool may_propagate_mask(const Layer& layer, const KerasTensors& inputs, Wire output) {
  if (is_function_call(layer)) return false;
  if (layer.type != "Lambda") return inputs.any_has_mask();
  return layer.config["mask"] || std::ranges::any_of(inputs, [&](const KerasTensor& input) {
           return *input.mask && input.value.value() == output.value();
         });
}

}  // namespace

KerasTensors Translator::without_masks(const LayerNode& node, const KerasTensors& operands) {
  KerasTensors tensors;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (node.tensor_arguments[index].use != TensorArgument::Use::mask)
      tensors.push_back(operands[index]);
  }
  return tensors;
}

// The tensors that custom code receives: the layer's inputs, constants included, and then its other
// tensor arguments except masks.
KerasTensors Translator::with_constants(const LayerNode& node, const KerasTensors& operands) {
  if (is_function_call(*node.layer)) return without_masks(node, operands);
  KerasTensors tensors = bind(node, operands).inputs;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (node.tensor_arguments[index].use == TensorArgument::Use::other_argument)
      tensors.push_back(operands[index]);
  }
  return tensors;
}

std::vector<Wire> Translator::raw_weight_wires(Layer& layer, const KerasTensors& inputs) {
  take_raw_weights(layer);
  const LayerCall call(*this, layer, inputs);
  std::vector<Wire> weights;
  for (const SourceWeight& weight : layer.raw_weights.value()) {
    const Wire values(graph(), graph().add_constant(weight.values));
    weights.push_back(is_float(values.dtype()) ? cast(values, call.dtype()) : values);
  }
  return weights;
}

KerasTensors Translator::call_custom(const LayerNode& node, const KerasTensors& operands,
                                     const CustomLayer& code) {
  if (weights_ == nullptr && node.layer->type != "Lambda") {
    return add_unsupported(
        node, operands,
        text("only the weights' file says which weights this layer has; give it with ",
             option("weights")));
  }
  const KerasTensors inputs = with_constants(node, operands);
  std::vector<Wire> wires = inputs.values();
  std::ranges::copy(raw_weight_wires(*node.layer, inputs), std::back_inserter(wires));
  try {
    const ErrorScope users_fault(ErrorKind::bad_input);
    KerasTensors outputs;
    for (const Wire value : emit_custom(graph(), code, wires, node.recorded.size())) {
      KerasTensor& output = outputs.emplace_back(half_as_float32(value));
      if (value.dtype() == DType::float32 && !inputs.empty())
        output.half_dtype = inputs[0].half_dtype;
      output.follows_unsupported = inputs.any_follows_unsupported();
      *output.mask = unknown_mask(*node.layer, inputs, value);
    }
    return outputs;
  } catch (const Error&) {
    if (!operands.any_follows_unsupported()) throw;
    return add_unsupported(node, operands, "");
  }
}

KerasTensors Translator::replace(const LayerNode& node, const KerasTensors& operands,
                                 const std::string& expression) {
  const KerasTensors inputs = without_masks(node, operands);
  require(!inputs.empty() && node.recorded.size() <= 1, ErrorKind::bad_input,
          option("replacements"), " needs a layer with an input and one output, and this has ",
          inputs.size(), " and ", node.recorded.size());
  const std::vector<Wire> weights = raw_weight_wires(*node.layer, inputs);
  try {
    const ErrorScope users_fault(ErrorKind::bad_input);
    KerasTensor output = half_as_float32(netlift::expression(expression, inputs.values(), weights));
    if (output.value.dtype() == DType::float32) output.half_dtype = inputs[0].half_dtype;
    output.follows_unsupported = inputs.any_follows_unsupported();
    *output.mask = unknown_mask(*node.layer, inputs, output.value);
    return output;
  } catch (const Error&) {
    const auto is_ranked = [](const KerasTensor& input) { return input.value.shape().is_ranked(); };
    if (std::ranges::all_of(inputs, is_ranked)) throw;
    return add_unsupported(node, operands, "");
  }
}

// The output mask of a replaced layer, which the file does not describe. It is an Unsupported node,
// so a run is refused only if a later layer really uses the mask.
Wire Translator::unknown_mask(const Layer& layer, const KerasTensors& inputs, Wire output) const {
  // A model without weights cannot give a wrong answer, and only sequences have time steps to mask.
  if (weights_ == nullptr || !output.shape().is_ranked() || output.rank() < 3 ||
      !may_propagate_mask(layer, inputs, output)) {
    return {};
  }
  const std::string key = text(layer.path, mask_ending);
  const std::string reason =
      text("a later layer would use its mask, and the file does not say what that is; give ",
           option("replacements", key, "input"), " if it passes on its input's mask, or ",
           option("replacements", key, "none"), " if its output has none");
  const Shape shape(std::vector<Dim>(output.rank() - 1, Dim::unknown()));
  return emit(ops::Unsupported{reason, {{DType::boolean, shape}}}, {output});
}

void Translator::replace_mask(const LayerNode& node, const KerasTensors& operands,
                              KerasTensors& outputs) const {
  const auto found = options_.replacements.find(text(node.layer->path, mask_ending));
  if (found == options_.replacements.end()) return;
  const ErrorScope users_fault(ErrorKind::bad_input);
  const KerasTensors inputs = without_masks(node, operands);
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
    fail(ErrorKind::bad_input, "there is no layer named \"", name, "\" to replace",
         suggestion(name, names));
  }
}

}  // namespace netlift::keras
