#include "tools/view/diagram.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "model/loaded_model.h"
#include "ops/unsupported.h"

namespace netlift::viewer {
namespace {

constexpr std::size_t most_weights_shown = 64;

std::map<const Origin*, std::string> blockers_by_layer(const Graph& graph) {
  std::map<const Origin*, std::string> causes;
  const std::vector<int> uses = count_uses(graph);
  for (const Node& node : graph.nodes()) {
    if (!is_live(node, uses)) continue;
    std::string& cause = causes[node.origin ? &node.origin->layer() : nullptr];
    if (const auto* op = node.op.as<ops::Unsupported>(); op && cause.empty()) cause = op->reason;
    for (const Subgraph& subgraph : node.op.subgraphs()) {
      for (const std::string& line : ops::blockers(*subgraph)) {
        cause += text(cause.empty() ? "" : "; ", line);
      }
    }
  }
  return causes;
}

class DiagramBuilder {
 public:
  DiagramBuilder(const LoadedModel& model, bool has_weights)
      : model_(model), graph_(model.network.graph), has_weights_(has_weights) {}

  Diagram build() && {
    for (const TensorInfo& input : model_.inputs) {
      add({.name = input.name, .type = "Input", .is_port = true, .outputs = {input}}, {});
    }
    std::map<const Origin*, std::string> blockers = blockers_by_layer(graph_);
    for (std::size_t index = 0; index < model_.layers.size(); ++index) {
      const SourceLayer& source = model_.network.layers[index];
      add_layer(source, model_.layers[index], blockers[source.origin.get()]);
    }
    for (std::size_t index = 0; index < model_.outputs.size(); ++index) {
      add({.name = model_.outputs[index].name, .type = "Output", .is_port = true},
          {name_of_output(index)});
    }
    // A layer that is called twice may read one that is listed after it, so arrows come last.
    for (std::size_t to = 0; to < reads_.size(); ++to) {
      for (const std::string& name : reads_[to]) {
        const auto found = producers_.find(name);
        if (found == producers_.end()) continue;
        diagram_.arrows.push_back({found->second.first, found->second.second, to});
      }
    }
    return std::move(diagram_);
  }

 private:
  // The name of the tensor that an output shows. It may differ from the output's own name, which
  // can come from a signature or survive a rewrite.
  std::string name_of_output(std::size_t index) const {
    const auto& [name, value] = graph_.outputs()[index];
    const auto found = names_.find(value);
    const bool is_own = producers_.contains(name) && model_.layers.size() == model_.layers_in_file;
    return is_own || found == names_.end() ? name : found->second;
  }

  void add(Box box, std::vector<std::string> reads) {
    for (std::size_t output = 0; output < box.outputs.size(); ++output) {
      producers_.try_emplace(box.outputs[output].name, diagram_.boxes.size(), output);
    }
    diagram_.boxes.push_back(std::move(box));
    reads_.push_back(std::move(reads));
  }

  void add_layer(const SourceLayer& source, const Layer& layer, const std::string& blocker) {
    std::vector<SourceWeight> weights = source.weights;
    for (const std::string& name : layer.inputs) {
      const auto found = constants_.find(name);
      if (found != constants_.end()) weights.push_back({name, found->second});
    }
    const bool reads_only_constants = weights.size() == source.weights.size() + layer.inputs.size();
    const auto is_constant = [&](const Port& port) {
      return bool(graph_.fact(port.value).constant);
    };
    // A layer that only makes a constant is hidden, unless the model has no inputs: then every
    // layer is constant, and nothing would be left to show.
    const bool may_hide = !model_.inputs.empty() || layer.inputs.empty();
    if (may_hide && reads_only_constants && !source.outputs.empty() &&
        std::ranges::all_of(source.outputs, is_constant)) {
      for (const auto& [name, value] : source.outputs)
        constants_[name] = graph_.fact(value).constant;
      return;
    }
    for (const auto& [name, value] : source.outputs) names_[value] = name;
    if (layer.inputs.empty() && layer.outputs.size() == 1 &&
        producers_.contains(layer.outputs[0].name)) {
      return;  // It declares an input, which has its box.
    }
    Box box{layer.name, layer.type, false, layer.settings, layer.outputs, {}, blocker};
    box.cost(ViewColor::macs) = layer.macs;
    std::set<Constant> shown;
    for (const auto& [name, values] : weights) {
      if (!has_weights_ || shown.size() == most_weights_shown) break;
      if (!shown.insert(values).second) continue;
      box.weights.push_back({name, values.dtype(), values.shape(), cached_statistics(values)});
    }
    add(std::move(box), layer.inputs);
  }

  std::optional<Statistics> cached_statistics(const Constant& values) {
    if (!values.has_values() || values.dtype() == DType::list) return std::nullopt;
    const auto [place, is_new] = statistics_.try_emplace(values);
    if (is_new) place->second = statistics_of(values.tensor());
    return place->second;
  }

  const LoadedModel& model_;
  const Graph& graph_;
  bool has_weights_;
  Diagram diagram_;
  // For each box, the names of the tensors that it reads.
  std::vector<std::vector<std::string>> reads_;
  // For each tensor's name: its box, and which of that box's outputs it is.
  std::map<std::string, std::pair<std::size_t, std::size_t>> producers_;
  std::map<Value, std::string> names_;
  std::map<std::string, Constant> constants_;
  std::map<Constant, Statistics> statistics_;
};

// The box that each layer's time is shown on. A simplified graph may have several for one layer,
// "name" and "name#1", and the one with the most multiply-adds is chosen.
std::map<std::string, Box*> boxes_by_layer(Diagram& diagram) {
  std::map<std::string, Box*> boxes;
  for (Box& box : diagram.boxes) {
    if (box.is_port) continue;
    for (const std::string& name : {box.name, box.name.substr(0, box.name.rfind('#'))}) {
      Box*& best = boxes[name];
      if (best == nullptr || box.cost(ViewColor::macs) > best->cost(ViewColor::macs)) best = &box;
    }
  }
  return boxes;
}

}  // namespace

Diagram build_diagram(const Model& model, const ViewOptions& options) {
  Diagram diagram =
      DiagramBuilder(ModelAccess::loaded(model), options.format == ViewFormat::html).build();
  const std::map<std::string, Box*> boxes = boxes_by_layer(diagram);
  const auto add_time = [&](const std::string& layer, ViewColor kind, double milliseconds) {
    const auto found = boxes.find(layer);
    if (found == boxes.end()) return;
    std::optional<double>& cost = found->second->cost(kind);
    cost = cost.value_or(0) + milliseconds;
  };
  for (const LayerTime& time : options.measured) {
    add_time(time.owner.empty() ? time.name : time.owner, ViewColor::measured, time.milliseconds);
  }
  if (!options.predicted) return diagram;
  for (const KernelLatency& kernel : options.predicted->kernels) {
    add_time(kernel.layer, ViewColor::predicted, kernel.milliseconds.value_or(0));
  }
  return diagram;
}

}  // namespace netlift::viewer
