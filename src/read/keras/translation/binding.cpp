// The part of Translator that passes a node's arguments to the layer or nested model that it calls.

#include <algorithm>
#include <iterator>

#include "read/keras/functions/functions.h"
#include "read/keras/translation/inputs.h"
#include "read/keras/translation/translator.h"

namespace netlift::keras {

// Every argument becomes an input or a setting of the call. A setting that is never read makes the
// layer unsupported, so no argument can be silently dropped.
LayerCall Translator::bind(const LayerNode& node, const KerasTensors& operands) {
  Layer& layer = *node.layer;
  KerasTensors inputs;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (node.tensor_arguments[index].use == TensorArgument::Use::first_argument)
      inputs.push_back(operands[index]);
  }
  LayerCall call(*this, layer, inputs);
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (const Json place = node.tensor_arguments[index].json)
      call.passed_tensors.emplace(place, operands[index]);
  }
  for (int index = 0; index < std::ssize(node.arguments); ++index) {
    call.settings.add_argument(index, node.arguments[index]);
  }
  for (const auto& [key, argument] : node.keywords) call.settings.add_argument(key, argument);
  call.has_mask_by_position = node.has_mask_by_position;
  if (node.arguments.empty() || is_function_call(layer)) return call;

  call.settings.ignore("training");
  const Json first = call.settings.argument(0);
  const bool is_by_name =
      layer.kind == Layer::Kind::model && first.is_object() && call.tensor(first) == nullptr;
  call.inputs.clear();
  for (const Json part : is_by_name ? by_input_names(layer, first) : std::vector{first}) {
    std::ranges::copy(call.tensors(part), std::back_inserter(call.inputs));
  }
  return call;
}

void Translator::check_model_settings(LayerCall& call) {
  call.settings.ignore("layers input_layers output_layers build_input_shape");
  call.settings.require_all_read();
}

KerasTensors Translator::run_model(LayerCall& call) {
  const Layer& model = call.layer;
  const Json masks = call.settings["mask"];
  const bool is_one_mask = call.tensor(masks) != nullptr || is_constant(masks);
  const std::vector<Json> each = is_one_mask ? std::vector{masks} : masks.items();
  for (std::size_t index = 0; index < std::min(call.inputs.size(), model.inputs.size()); ++index) {
    KerasTensor& input = call.inputs[index];
    if (index < each.size() && each[index]) {
      input.mask = std::make_shared<Wire>(call.propagated_mask(call.operand(each[index])));
    } else if (call.major_version() < 3 && call.has_mask_argument()) {
      input.mask = std::make_shared<Wire>();
    }
    if (dialect_.is_surely_since({2, 4}))
      input = conform_to_input(input, *model.nodes[model.inputs[index]].layer);
  }
  check_model_settings(call);
  const std::shared_ptr<const Origin> origin = graph().origin();
  KerasTensors outputs = run_nodes(call.layer, call.inputs, call.training);
  graph().set_origin(origin);
  return outputs;
}

}  // namespace netlift::keras
