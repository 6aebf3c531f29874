#include "read/keras/topology.h"

#include <algorithm>
#include <map>
#include <queue>

#include "base/fail.h"
#include "read/keras/call_order.h"
#include "read/keras/functions/functions.h"
#include "read/keras/layers/signatures.h"

namespace netlift::keras {
namespace {

constexpr std::int64_t most_outputs = 4096;

// The [layer, node, tensor] that `place` stands for, if it stands for a tensor.
Json triple_at(Json place) {
  if (place["class_name"].is("__keras_tensor__")) return place["config"]["keras_history"];
  const bool is_triple = (place.size() == 3 || place.size() == 4) && place.at(0).is_string() &&
                         place.at(1).is_integer() && !place.at(0).is("_CONSTANT_VALUE");
  return is_triple ? place : Json();
}

void collect(Json place, Reference::Use use, std::vector<Reference>& references) {
  if (triple_at(place)) {
    references.push_back({.use = use, .place = place});
  } else if (!place.at(0).is("_CONSTANT_VALUE")) {
    for (const Json item : place.items()) collect(item, use, references);
  }
}

// Keras 2 repeats a call's keywords after every tensor or constant of its first argument.
Json keywords_in(Json place) {
  if (place.at(0).is_string()) return place.at(3);
  const std::vector<Json> items = place.items();
  return items.empty() ? Json() : keywords_in(items[0]);
}

// Names a layer's arguments as its `call` does, so that it is all one how each was passed.
void bind_to_signature(Step& step) {
  auto& keywords = step.keywords;
  if (step.arguments.empty()) {
    const auto inputs =
        std::ranges::find_if(keywords, [](const auto& named) { return names_inputs(named.first); });
    if (inputs == keywords.end()) return;
    step.arguments = {inputs->second};
    keywords.erase(inputs);
  }
  const std::vector<std::string_view> parameters = call_parameters(*step.layer);
  if (step.arguments.size() > parameters.size()) return;
  for (; step.arguments.size() > 1; step.arguments.pop_back()) {
    const std::string_view name = parameters[step.arguments.size() - 1];
    require(std::ranges::count(keywords, name, [](const auto& named) { return named.first; }) == 0,
            step.layer->origin(), " is given its ", name, " twice");
    keywords.emplace(keywords.begin(), name, step.arguments.back());
    step.has_mask_by_position |= name == "mask" && step.arguments.back();
  }
}

Step step_of(Layer& layer, Json node) {
  using enum Reference::Use;
  const bool is_keras3 = node["args"].exists() && node["kwargs"].exists();
  Step step{.layer = &layer};
  step.arguments = is_keras3 ? node["args"].items() : std::vector{node};
  step.keywords = (is_keras3 ? node["kwargs"] : keywords_in(node)).members();
  if (!is_function_call(layer)) bind_to_signature(step);
  for (const Json& argument : step.arguments) {
    collect(argument, &argument == step.arguments.data() ? first_argument : other_argument,
            step.references);
  }
  for (const auto& [key, argument] : step.keywords) {
    collect(argument, key.ends_with("mask") ? mask : other_argument, step.references);
    // In Keras 2, None leaves it to the caller.
    if (key == "training" && (is_keras3 || argument)) step.training = argument;
  }
  return step;
}

Fact& recorded_output(Layer& model, StepOutput output) {
  std::vector<Fact>& recorded = model.steps[output.step].recorded;
  while (std::ssize(recorded) <= output.index) recorded.push_back({.shape = Shape::unranked()});
  return recorded[output.index];
}

class Connector {
 public:
  Connector(Layer& model, const Dialect& dialect) : model_(model), dialect_(dialect) {}

  void add(Layer& layer, Json entry) {
    const std::string name = entry["name"].string_or(layer.name);
    Calls calls{.layer = &layer, .first = static_cast<int>(model_.steps.size())};
    if (layer.kind == Layer::Kind::input) {
      model_.steps.push_back({.layer = &layer});
    } else {
      for (const Json node : entry["inbound_nodes"].items()) {
        model_.steps.push_back(step_of(layer, node));
      }
    }
    calls.count = static_cast<int>(model_.steps.size()) - calls.first;
    require(calls_.emplace(name, calls).second, "two layers are named \"", name, "\"");
  }

  void connect() {
    std::vector<Reference> inputs;
    std::vector<Reference> outputs;
    collect(model_.config["input_layers"], {}, inputs);
    collect(model_.config["output_layers"], {}, outputs);
    require(!inputs.empty() && !outputs.empty(), "the model lists no inputs or no outputs");
    find_shifts(outputs);
    for (Step& step : model_.steps) {
      for (Reference& reference : step.references) reference.source = resolve(reference, false);
      if (calls_of_layer(step) == 1) record_built_shape(model_, step);
    }
    for (const Reference& input : inputs) model_.inputs.push_back(resolve(input, false).step);
    for (const Reference& output : outputs) model_.outputs.push_back(resolve(output, true));
    sort_steps();
  }

 private:
  // A layer's steps, and the node number that the file gives the first of them.
  struct Calls {
    const Layer* layer;
    int first;
    int count = 0;
    int shift_in_nodes = 0;
    int shift_in_outputs = 0;
  };

  Calls& calls_of(Json triple) {
    const auto found = calls_.find(triple.at(0).string());
    require(found != calls_.end(), "the model uses a layer ", triple.at(0), " that it lacks");
    return found->second;
  }

  int calls_of_layer(const Step& step) const {
    const auto found = calls_.find(step.layer->name);
    return found == calls_.end() ? 0 : found->second.count;
  }

  // A nested model's own graph can count as its node 0. Whether it does depends on the version and
  // on how the model was built, but a model's last call is always used, and so shows the shift.
  // Keras 3 shifts only in the list of outputs, and only for a Functional.
  void find_shifts(const std::vector<Reference>& outputs) {
    const auto look_at = [&](const Reference& reference, bool is_output) {
      const Json triple = triple_at(reference.place);
      Calls& calls = calls_of(triple);
      const std::int64_t node = triple.at(1).integer();
      if (calls.layer->kind != Layer::Kind::model && calls.layer->kind != Layer::Kind::custom) {
        return;
      }
      if (dialect_.generation == 3 && is_output) {
        const bool is_functional = calls.layer->config["output_layers"].exists();
        if (node == calls.count || (node > 0 && is_functional)) calls.shift_in_outputs = 1;
      } else if (node == calls.count) {
        calls.shift_in_nodes = calls.shift_in_outputs = 1;
      }
    };
    for (const Step& step : model_.steps) {
      for (const Reference& reference : step.references) look_at(reference, false);
    }
    for (const Reference& output : outputs) look_at(output, true);
  }

  StepOutput resolve(const Reference& reference, bool is_output) {
    const Json triple = triple_at(reference.place);
    const Calls& calls = calls_of(triple);
    const int shift = is_output ? calls.shift_in_outputs : calls.shift_in_nodes;
    const std::int64_t node = triple.at(1).integer();
    const std::int64_t index = triple.at(2).integer();
    require(node >= shift && node < calls.count + shift && index >= 0 && index < most_outputs,
            "the model uses output ", index, " of call ", node, " of ", calls.layer->origin(),
            ", which does not exist");
    const StepOutput output{calls.first + static_cast<int>(node) - shift, static_cast<int>(index)};
    Fact& recorded = recorded_output(model_, output);
    if (const Json tensor = reference.place["config"]) {
      recorded.dtype = dtype_named(tensor["dtype"].string_or("")).value_or(DType::float32);
      recorded.shape = shape_from(tensor["shape"]);
    }
    return output;
  }

  // Keeps Keras 3's order or else the file's where it can, and a layer's calls in their order
  // always.
  std::vector<int> running_order() const {
    const std::vector<Step>& steps = model_.steps;
    std::vector<std::vector<int>> followers(steps.size());
    std::vector<std::size_t> awaited(steps.size());
    std::vector<int> ranks(steps.size());
    if (dialect_.generation == 3) {
      int rank = 0;
      for (const int index : keras_call_order(model_)) ranks[index] = ++rank;
    }
    const auto is_later = [&](int a, int b) {
      return std::pair(ranks[a], a) > std::pair(ranks[b], b);
    };
    std::priority_queue<int, std::vector<int>, decltype(is_later)> ready(is_later);
    for (int index = 0; index < std::ssize(steps); ++index) {
      const auto await = [&](int other) {
        followers[other].push_back(index);
        ++awaited[index];
      };
      for (const Reference& reference : steps[index].references) await(reference.source.step);
      if (index > 0 && steps[index - 1].layer == steps[index].layer) await(index - 1);
      if (awaited[index] == 0) ready.push(index);
    }
    std::vector<int> order;
    while (!ready.empty()) {
      order.push_back(ready.top());
      ready.pop();
      for (const int follower : followers[order.back()]) {
        if (--awaited[follower] == 0) ready.push(follower);
      }
    }
    for (std::size_t index = 0; index < steps.size(); ++index) {
      require(awaited[index] == 0, steps[index].layer->origin(), " depends on a cycle of layers");
    }
    return order;
  }

  void sort_steps() {
    std::vector<Step> sorted;
    std::vector<int> moved_to(model_.steps.size());
    for (const int index : running_order()) {
      moved_to[index] = static_cast<int>(sorted.size());
      for (Reference& reference : sorted.emplace_back(std::move(model_.steps[index])).references) {
        reference.source.step = moved_to[reference.source.step];
      }
    }
    model_.steps = std::move(sorted);
    for (int& input : model_.inputs) input = moved_to[input];
    for (StepOutput& output : model_.outputs) output.step = moved_to[output.step];
  }

  Layer& model_;
  const Dialect& dialect_;
  std::map<std::string, Calls> calls_;
};

}  // namespace

void connect_functional(Layer& model, std::span<const Json> entries, const Dialect& dialect) {
  Connector connector(model, dialect);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    connector.add(*model.children[index].layer, entries[index]);
  }
  connector.connect();
}

void record_built_shape(Layer& model, const Step& step) {
  const Json sizes = step.layer->entry["build_config"]["input_shape"];
  if (step.references.size() != 1 || sizes.size() == 0 || sizes.at(0).is_list() ||
      sizes.at(0).is_object()) {
    return;
  }
  Fact& recorded = recorded_output(model, step.references[0].source);
  // A layer may have been built on a batch of any size.
  if (!recorded.shape.is_ranked()) recorded.shape = shape_from(sizes).with(0, Dim::symbol("batch"));
}

}  // namespace netlift::keras
