// How a step's arguments reach the layer or the nested model that it calls.

#include <algorithm>
#include <iterator>

#include "read/keras/functions/functions.h"
#include "read/keras/inputs.h"
#include "read/keras/translate.h"

namespace netlift::keras {

// Every argument becomes an input or a setting of the call, and a setting that nothing reads is a
// refusal. So no argument can be dropped.
Call Translator::bind(const Step& step, const Flows& operands) {
  Layer& layer = *step.layer;
  Flows inputs;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (step.references[index].use == Reference::Use::first_argument)
      inputs.push_back(operands[index]);
  }
  Call call(*this, layer, inputs);
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (const Json place = step.references[index].place)
      call.passed.emplace(place, operands[index]);
  }
  for (int index = 0; index < std::ssize(step.arguments); ++index) {
    call.settings.set(index, step.arguments[index]);
  }
  for (const auto& [key, argument] : step.keywords) call.settings.pass(key, argument);
  call.has_mask_by_position = step.has_mask_by_position;
  if (step.arguments.empty() || is_function_call(layer)) return call;

  call.settings.ignore({"training"});
  const Json first = call.settings.argument(0, {});
  const bool is_by_name =
      layer.kind == Layer::Kind::model && first.is_object() && call.tensor(first) == nullptr;
  call.inputs.clear();
  for (const Json part : is_by_name ? by_input_names(layer, first) : std::vector{first}) {
    std::ranges::copy(call.tensors(part), std::back_inserter(call.inputs));
  }
  return call;
}

void Translator::check_model_settings(Call& call) {
  call.settings.ignore({"layers", "input_layers", "output_layers", "build_input_shape"});
  call.settings.require_all_read();
}

Flows Translator::run_model(Call& call) {
  const Layer& model = call.layer;
  const Json masks = call.settings["mask"];
  const bool is_one_mask = call.tensor(masks) != nullptr || is_constant(masks);
  const std::vector<Json> each = is_one_mask ? std::vector{masks} : masks.items();
  for (std::size_t index = 0; index < std::min(call.inputs.size(), model.inputs.size()); ++index) {
    Flow& input = call.inputs[index];
    if (index < each.size() && each[index]) {
      input.mask = std::make_shared<Wire>(call.travelling_mask(call.operand(each[index])));
    } else if (call.generation() < 3 && call.has_mask_argument()) {
      input.mask = std::make_shared<Wire>();
    }
    if (dialect_.is_surely_since({2, 4}))
      input = conformed(input, *model.steps[model.inputs[index]].layer);
  }
  check_model_settings(call);
  const std::shared_ptr<const Origin> origin = graph().origin();
  Flows outputs = run_steps(call.layer, call.inputs, call.training);
  graph().set_origin(origin);
  return outputs;
}

}  // namespace netlift::keras
