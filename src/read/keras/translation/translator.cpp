#include "read/keras/translate.h"

#include <algorithm>

#include "base/budget.h"
#include "compose/custom.h"
#include "ops/unsupported.h"
#include "read/keras/inputs.h"

namespace netlift::keras {
namespace {

// An error that already names its layer.
class LayerError : public Error {
 public:
  LayerError(const Layer& layer, const Error& cause)
      : Error(text(layer.origin(), ": ", cause.what())) {}
};

std::string way_out(const Layer& layer, const Flows& inputs, const Graph& graph) {
  std::string outputs;
  for (const Flow& input : inputs) {
    const bool is_inner = !input.name.empty() && graph.producer(input.value.value()) != nullptr;
    if (is_inner) outputs += text(" --output ", input.name);
  }
  return text("; ", outputs.empty() ? "" : text("stop before it with", outputs, ", or "),
              "say what it computes from ",
              inputs.size() > 1 ? text("x0 to x", inputs.size() - 1) : "x", " with --replace '",
              layer.path, "=...'");
}

// The weights of a layer and of what it wraps. The members of a model are listed by themselves.
void gather_weights(const Layer& layer, const std::string& place, std::vector<SourceWeight>& all) {
  for (const Weight& weight : layer.weights) {
    if (weight.is_alias) continue;
    all.push_back(weight.source);
    if (all.back().name.empty()) all.back().name = joined(place, weight.name);
  }
  if (layer.kind == Layer::Kind::model) return;
  for (const auto& [key, child] : layer.children) gather_weights(*child, joined(place, key), all);
}

std::string settings_of(const Layer& layer) {
  return layer.kind != Layer::Kind::model && layer.config.is_object() ? layer.config.dump() : "{}";
}

// HDF5 files write a registered class as "package>Name".
std::optional<CustomLayer> custom_code_for(const Layer& layer, const LoadOptions& options) {
  const bool is_exact = options.custom_layers.contains(layer.type);
  const std::string type = is_exact ? layer.type : layer.type.substr(layer.type.rfind('>') + 1);
  return find_custom_layer(options, layer.path, type, [&] { return settings_of(layer); });
}

bool is_member(const Layer& layer) {
  return layer.parent != nullptr && layer.parent->kind == Layer::Kind::model;
}

}  // namespace

Translator::Record& Translator::record_of(const Layer& layer) {
  Record& record = records_[&layer];
  if (!record.listed.origin) record.listed.origin = std::make_shared<const Origin>(layer.origin());
  return record;
}

void Translator::note(const std::string& remark) {
  if (notes_.insert(remark).second) builder_.network().notes.push_back(remark);
}

Constant Translator::missing_weight(DType dtype, const Sizes& shape, double low, double high) {
  return weights_ != nullptr ? Constant::shape_only(dtype, shape)
                             : builder_.missing_weight(dtype, shape, low, high);
}

Flow Translator::add_input(Layer& input) {
  require(input.kind == Layer::Kind::input, input.origin(), " is listed as an input");
  Record& record = record_of(input);
  graph().set_origin(record.listed.origin);
  const Fact declared = declared_input(input);
  const Wire x(graph(), builder_.add_input(input.name, declared.dtype, declared.shape));
  record.listed.outputs.push_back({input.name, x.value()});
  record.is_translated = true;

  std::string problem = input_problem(input);
  if (problem.empty() && !x.shape().is_ranked()) {
    problem =
        text("the file does not record its shape; give one with --shape ", input.name, "=...");
  }
  Flow flow = widened(problem.empty() ? x : emit(ops::Unsupported{problem, {x.fact()}}, {x}));
  flow.name = input.name;
  flow.follows_placeholder = !problem.empty();
  return flow;
}

std::vector<Port> Translator::run(Layer& model) {
  Call whole(*this, model, {});
  check_model_settings(whole);
  Flows inputs;
  for (const int step : model.inputs) inputs.push_back(add_input(*model.steps[step].layer));
  const Flows outputs = run_steps(model, inputs, {});

  std::map<std::string, Value> named;
  for (const auto& [layer, record] : records_) {
    for (const auto& [name, value] : record.listed.outputs) named[name] = value;
  }
  std::vector<Port> ports;
  for (const Flow& output : outputs) {
    // A tensor that the model returns twice is one output.
    if (const auto found = named.extract(output.name))
      ports.push_back({found.key(), found.mapped()});
  }
  return ports;
}

Flows Translator::run_steps(Layer& model, const Flows& inputs, Json training) {
  require(inputs.size() == model.inputs.size(), "it takes ", model.inputs.size(),
          " inputs but has ", inputs.size());
  std::vector<Flows> results(model.steps.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    results[model.inputs[index]] = inputs[index];
  }
  const auto result = [&](StepOutput output) {
    const Flows& flows = results[output.step];
    require(output.index < std::ssize(flows), "the model uses output ", output.index, " of ",
            model.steps[output.step].layer->origin(), ", which has ", flows.size());
    return flows[output.index];
  };
  for (std::size_t index = 0; index < model.steps.size(); ++index) {
    const Step& step = model.steps[index];
    if (step.layer->kind == Layer::Kind::input) continue;
    Flows operands;
    for (const Reference& reference : step.references) operands.push_back(result(reference.source));
    results[index] = run_step(step, operands, step.training.exists() ? step.training : training);
  }
  Flows outputs;
  for (const StepOutput output : model.outputs) outputs.push_back(result(output));
  return outputs;
}

Flows Translator::run_step(const Step& step, const Flows& operands, Json training) {
  Layer& layer = *step.layer;
  Record& record = record_of(layer);
  graph().set_origin(record.listed.origin);
  for (const Flow& operand : operands) record.listed.inputs.push_back(operand.name);
  const auto replacement = options_.replacements.find(layer.path);
  Flows outputs;
  try {
    // Models that call one another twice over can unfold without bound.
    Budget::spend_node();
    if (replacement != options_.replacements.end()) {
      outputs = replace(step, operands, replacement->second);
    } else if (const std::optional<CustomLayer> code = custom_code_for(layer, options_)) {
      outputs = call_custom(step, operands, *code);
    } else {
      outputs = call_layer(step, operands, training);
    }
    replace_mask(step, operands, outputs);
    name_outputs(layer, outputs);
  } catch (const LayerError&) {
    throw;
  } catch (const Error& error) {
    throw LayerError(layer, error);
  }
  return outputs;
}

Flows Translator::call_layer(const Step& step, const Flows& operands, Json training) {
  Layer& layer = *step.layer;
  try {
    Call call = bind(step, operands);
    call.training = training;
    if (layer.stored && layer.kind == Layer::Kind::model) {
      not_supported("its arrays cannot be told apart from those of the custom layers in it");
    }
    Flows outputs = call.run();
    record_of(layer).is_translated = true;
    // A model's own steps have marked its outputs.
    for (Flow& output : outputs) {
      output.follows_placeholder |=
          layer.kind != Layer::Kind::model && operands.any_follows_placeholder();
    }
    return outputs;
  } catch (const NotSupported& error) {
    return placeholder(step, operands, error.what());
  } catch (const LayerError&) {
    throw;
  } catch (const Error&) {
    if (!operands.any_follows_placeholder()) throw;
    return placeholder(step, operands, "");
  }
}

// With no cause, the layer is held up only by a placeholder before it.
Flows Translator::placeholder(const Step& step, const Flows& operands, const std::string& cause) {
  const Layer& layer = *step.layer;
  ops::Unsupported op{.outputs = step.recorded};
  op.reason = cause;
  // A cause that names its own option needs no other way out.
  if (!cause.empty() && cause.find(" --keras-") == std::string::npos)
    op.reason += way_out(layer, without_masks(step, operands), graph());
  if (weights_ == nullptr && layer.type != "Lambda") {
    note("the parameters of layers that cannot be translated are not counted without the weights");
  }
  if (op.outputs.empty()) op.outputs.push_back({.shape = Shape::unranked()});
  const Json declared = layer.config["output_shape"];
  if (layer.type == "Lambda" && !op.outputs[0].shape.is_ranked() && declared.at(0).is_integer()) {
    op.outputs[0].shape = join({Dim::symbol("batch")}, shape_from(declared));
  }
  std::vector<Value> inputs;
  for (const Flow& operand : operands) inputs.push_back(operand.value.value());
  graph().set_origin(record_of(layer).listed.origin);
  Flows outputs;
  for (const Value value : graph().add_node(std::move(op), std::move(inputs))) {
    outputs.emplace_back(widened({graph(), value})).follows_placeholder = true;
  }
  return outputs;
}

void Translator::name_outputs(const Layer& layer, Flows& outputs) {
  std::vector<Port>& ports = record_of(layer).listed.outputs;
  for (Flow& output : outputs) {
    output.name = ports.empty() ? layer.path : text(layer.path, ':', ports.size());
    const Wire shown = output.narrow ? cast(output.value, *output.narrow) : output.value;
    const Value read = builder_.name_tensor(output.name, shown.value());
    if (read != shown.value()) {
      output.value = widened({graph(), read}).value;
      output.follows_placeholder = false;
    }
    ports.push_back({output.name, read});
  }
}

void Translator::store(Layer& layer) {
  if (layer.stored) return;
  layer.stored = weights_ != nullptr ? weights_->take_stored(layer) : std::vector<SourceWeight>();
}

void Translator::store_untranslated(Layer& layer) {
  const bool is_input = layer.kind == Layer::Kind::input;
  if (is_member(layer) && !is_input && !record_of(layer).is_translated) return store(layer);
  for (const auto& [key, child] : layer.children) store_untranslated(*child);
}

void Translator::list(const Layer& layer, std::set<const Layer*>& listed) {
  if (!listed.insert(&layer).second) return;
  // Neither a nested model's inputs nor one that a Sequential implies is a layer of the file's.
  const bool is_hidden = layer.kind == Layer::Kind::input &&
                         (layer.parent->parent != nullptr || !layer.config.exists());
  if (is_member(layer) && !is_hidden) {
    SourceLayer& entry = builder_.network().layers.emplace_back(record_of(layer).listed);
    entry.settings = settings_of(layer);
    if (layer.stored) {
      entry.weights = *layer.stored;
      return;
    }
    gather_weights(layer, "", entry.weights);
  }
  for (const auto& [key, child] : layer.children) list(*child, listed);
}

Network Translator::finish(const Layer& model, const std::vector<Port>& outputs) && {
  std::set<const Layer*> listed;
  list(model, listed);
  check_replaced_names();
  graph().set_origin(nullptr);
  return std::move(builder_).finish(outputs);
}

// A weight's shape follows from its layer's input, and its place in a file from all the other
// weights. So one pass without values declares them, and a second builds the graph.
Network translate(Layer& model, const Dialect& dialect, WeightSource* weights,
                  const LoadOptions& options) {
  if (weights != nullptr) {
    Translator survey(dialect, weights, options);
    survey.run(model);
    survey.store_untranslated(model);
    weights->fill(model);
  }
  Translator translator(dialect, weights, options);
  const std::vector<Port> outputs = translator.run(model);
  return std::move(translator).finish(model, outputs);
}

}  // namespace netlift::keras
