#include "read/keras/translation/translator.h"

#include "base/budget.h"
#include "base/option.h"
#include "compose/custom.h"
#include "ops/unsupported.h"
#include "read/keras/functions/functions.h"
#include "read/keras/translation/inputs.h"

namespace netlift::keras {
namespace {

// An error whose message already names its layer, so that enclosing models do not add their names.
class LayerError : public Error {
 public:
  LayerError(const Layer& layer, const Error& cause)
      : Error(text(layer.origin(), ": ", cause), cause.kind()) {}
};

// The end of an unsupported layer's message: how the user can get round it.
std::string workarounds(const Layer& layer, const KerasTensors& inputs, const Graph& graph) {
  std::string outputs;
  for (const KerasTensor& input : inputs) {
    const bool is_inner = !input.name.empty() && graph.producer(input.value.value()) != nullptr;
    if (is_inner) outputs += text(outputs.empty() ? " " : " and ", option("outputs", input.name));
  }
  return text("; ", outputs.empty() ? "" : text("stop before it with", outputs, ", or "),
              "say what it computes from ",
              inputs.size() > 1 ? text("x0 to x", inputs.size() - 1) : "x", " with ",
              option("replacements", layer.path, "EXPRESSION"));
}

// Appends the weights of a layer and of the layers that it wraps. A nested model's layers are left
// out, because each is listed as a layer of its own.
void gather_weights(const Layer& layer, const std::string& place, std::vector<SourceWeight>& all) {
  for (const Weight& weight : layer.weights) {
    if (weight.is_alias) continue;
    all.push_back(weight.source);
    if (all.back().name.empty()) all.back().name = hdf5::join_path(place, weight.name);
  }
  if (layer.kind == Layer::Kind::model) return;
  for (const auto& [key, child] : layer.children)
    gather_weights(*child, hdf5::join_path(place, key), all);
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

Translator::LayerRecord& Translator::record_of(const Layer& layer) {
  LayerRecord& record = records_[&layer];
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

KerasTensor Translator::add_input(Layer& input) {
  require(input.kind == Layer::Kind::input, input.origin(), " is listed as an input");
  LayerRecord& record = record_of(input);
  graph().set_origin(record.listed.origin);
  const Fact declared = declared_input(input);
  const Wire x(graph(), builder_.add_input(input.name, declared.dtype, declared.shape));
  record.listed.outputs.push_back({input.name, x.value()});
  record.is_translated = true;

  std::string problem = input_problem(input);
  if (problem.empty() && !x.shape().is_ranked()) {
    problem = text("the file does not record its shape; give one with ",
                   option("shapes", input.name, "SIZES"));
  }
  KerasTensor tensor =
      half_as_float32(problem.empty() ? x : emit(ops::Unsupported{problem, {x.fact()}}, {x}));
  tensor.name = input.name;
  tensor.follows_unsupported = !problem.empty();
  return tensor;
}

std::vector<Port> Translator::run(Layer& model) {
  LayerCall whole(*this, model, {});
  check_model_settings(whole);
  KerasTensors inputs;
  for (const int node : model.inputs) inputs.push_back(add_input(*model.nodes[node].layer));
  const KerasTensors outputs = run_nodes(model, inputs, {});

  std::map<std::string, Value> named;
  for (const auto& [layer, record] : records_) {
    for (const auto& [name, value] : record.listed.outputs) named[name] = value;
  }
  std::vector<Port> ports;
  for (const KerasTensor& output : outputs) {
    // A tensor that the model returns twice is one output.
    if (const auto found = named.extract(output.name))
      ports.push_back({found.key(), found.mapped()});
  }
  return ports;
}

KerasTensors Translator::run_nodes(Layer& model, const KerasTensors& inputs, Json training) {
  require(inputs.size() == model.inputs.size(), "it takes ", model.inputs.size(),
          " inputs but has ", inputs.size());
  std::vector<KerasTensors> results(model.nodes.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    results[model.inputs[index]] = inputs[index];
  }
  const auto result = [&](NodeOutput output) {
    const KerasTensors& tensors = results[output.node];
    require(output.index < std::ssize(tensors), "the model uses output ", output.index, " of ",
            model.nodes[output.node].layer->origin(), ", which has ", tensors.size());
    return tensors[output.index];
  };
  for (std::size_t index = 0; index < model.nodes.size(); ++index) {
    const LayerNode& node = model.nodes[index];
    if (node.layer->kind == Layer::Kind::input) continue;
    KerasTensors operands;
    for (const TensorArgument& reference : node.tensor_arguments)
      operands.push_back(result(reference.source));
    results[index] = run_node(node, operands, node.training.exists() ? node.training : training);
  }
  KerasTensors outputs;
  for (const NodeOutput output : model.outputs) outputs.push_back(result(output));
  return outputs;
}

KerasTensors Translator::run_node(const LayerNode& node, const KerasTensors& operands,
                                  Json training) {
  Layer& layer = *node.layer;
  LayerRecord& record = record_of(layer);
  graph().set_origin(record.listed.origin);
  for (const KerasTensor& operand : operands) record.listed.inputs.push_back(operand.name);
  const auto replacement = options_.replacements.find(layer.path);
  KerasTensors outputs;
  try {
    // Models that call one another twice over can unfold without bound.
    Budget::spend_node();
    if (replacement != options_.replacements.end()) {
      outputs = replace(node, operands, replacement->second);
    } else if (const std::optional<CustomLayer> code = custom_code_for(layer, options_)) {
      outputs = call_custom(node, operands, *code);
    } else {
      outputs = call_layer(node, operands, training);
    }
    replace_mask(node, operands, outputs);
    name_outputs(layer, outputs);
  } catch (const LayerError&) {
    throw;
  } catch (const Error& error) {
    throw LayerError(layer, error);
  }
  return outputs;
}

KerasTensors Translator::call_layer(const LayerNode& node, const KerasTensors& operands,
                                    Json training) {
  Layer& layer = *node.layer;
  try {
    LayerCall call = bind(node, operands);
    call.training = training;
    if (layer.raw_weights && layer.kind == Layer::Kind::model) {
      not_supported("its arrays cannot be told apart from those of the custom layers in it");
    }
    KerasTensors outputs = call.run();
    record_of(layer).is_translated = true;
    // The nodes inside a nested model have set this flag already, for just the outputs that need
    // it.
    for (KerasTensor& output : outputs) {
      output.follows_unsupported |=
          layer.kind != Layer::Kind::model && operands.any_follows_unsupported();
    }
    return outputs;
  } catch (const LayerError&) {
    throw;
  } catch (const UnknownDialect& error) {
    return add_unsupported(node, operands, text(error));
  } catch (const Error& error) {
    // A limit that a function exceeds blocks only what depends on that call.
    const bool is_over_limit = error.kind() == ErrorKind::limit && is_function_call(layer);
    if (error.kind() == ErrorKind::unsupported || is_over_limit) {
      const std::string advice = workarounds(layer, without_masks(node, operands), graph());
      return add_unsupported(node, operands, text(error, advice), error.kind());
    }
    if (!operands.any_follows_unsupported()) throw;
    return add_unsupported(node, operands, "");
  }
}

// Adds an Unsupported node in the layer's place. `reason` is empty if the layer itself is fine, and
// failed only because an unsupported layer before it left its input's shape unknown.
KerasTensors Translator::add_unsupported(const LayerNode& node, const KerasTensors& operands,
                                         const std::string& reason, ErrorKind kind) {
  const Layer& layer = *node.layer;
  ops::Unsupported op{reason, node.recorded, kind};
  if (weights_ == nullptr && layer.type != "Lambda") {
    note("the parameters of layers that cannot be translated are not counted without the weights");
  }
  if (op.outputs.empty()) op.outputs.push_back({.shape = Shape::unranked()});
  const Json declared = layer.config["output_shape"];
  if (layer.type == "Lambda" && !op.outputs[0].shape.is_ranked() && declared.at(0).is_integer()) {
    op.outputs[0].shape = join({Dim::symbol("batch")}, shape_from(declared));
  }
  std::vector<Value> inputs;
  for (const KerasTensor& operand : operands) inputs.push_back(operand.value.value());
  graph().set_origin(record_of(layer).listed.origin);
  KerasTensors outputs;
  for (const Value value : graph().add_node(std::move(op), std::move(inputs))) {
    outputs.emplace_back(half_as_float32({graph(), value})).follows_unsupported = true;
  }
  return outputs;
}

void Translator::name_outputs(const Layer& layer, KerasTensors& outputs) {
  std::vector<Port>& ports = record_of(layer).listed.outputs;
  for (KerasTensor& output : outputs) {
    output.name = ports.empty() ? layer.path : text(layer.path, ':', ports.size());
    const Wire shown = output.half_dtype ? cast(output.value, *output.half_dtype) : output.value;
    const Value read = builder_.name_tensor(output.name, shown.value());
    if (read != shown.value()) {
      output.value = half_as_float32({graph(), read}).value;
      output.follows_unsupported = false;
    }
    ports.push_back({output.name, read});
  }
}

void Translator::take_raw_weights(Layer& layer) {
  if (layer.raw_weights) return;
  layer.raw_weights =
      weights_ != nullptr ? weights_->take_raw_weights(layer) : std::vector<SourceWeight>();
}

void Translator::take_untranslated_weights(Layer& layer) {
  const bool is_input = layer.kind == Layer::Kind::input;
  if (is_member(layer) && !is_input && !record_of(layer).is_translated)
    return take_raw_weights(layer);
  for (const auto& [key, child] : layer.children) take_untranslated_weights(*child);
}

void Translator::list_layers(const Layer& layer, std::set<const Layer*>& listed) {
  if (!listed.insert(&layer).second) return;
  // Two kinds of input are not listed: those of nested models, and the one that a Sequential
  // implies.
  const bool is_hidden = layer.kind == Layer::Kind::input &&
                         (layer.parent->parent != nullptr || !layer.config.exists());
  if (is_member(layer) && !is_hidden) {
    SourceLayer& entry = builder_.network().layers.emplace_back(record_of(layer).listed);
    entry.settings = settings_of(layer);
    if (layer.raw_weights) {
      entry.weights = *layer.raw_weights;
      return;
    }
    gather_weights(layer, "", entry.weights);
  }
  for (const auto& [key, child] : layer.children) list_layers(*child, listed);
}

Network Translator::finish(const Layer& model, const std::vector<Port>& outputs) && {
  std::set<const Layer*> listed;
  list_layers(model, listed);
  check_replaced_names();
  graph().set_origin(nullptr);
  return std::move(builder_).finish(outputs);
}

// Translation takes two passes. A weight's shape depends on its layer's input, and its position in
// the file depends on all the other weights. So a first pass without values declares the weights,
// the file's arrays are bound to them, and a second pass builds the graph.
Network translate(Layer& model, const Dialect& dialect, WeightSource* weights,
                  const LoadOptions& options) {
  if (weights != nullptr) {
    Translator first_pass(dialect, weights, options);
    first_pass.run(model);
    first_pass.take_untranslated_weights(model);
    weights->fill(model);
  }
  Translator translator(dialect, weights, options);
  const std::vector<Port> outputs = translator.run(model);
  return std::move(translator).finish(model, outputs);
}

}  // namespace netlift::keras
