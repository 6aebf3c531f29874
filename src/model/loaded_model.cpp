#include "model/loaded_model.h"

#include <algorithm>
#include <set>
#include <utility>

#include "model/cost.h"
#include "ops/unsupported.h"
#include "passes/simplify.h"
#include "runtime/program.h"
#include "tensor/extents.h"
#include "tensor/free_sizes.h"

namespace netlift {
namespace {

std::vector<TensorInfo> describe(const Graph& graph, const std::vector<Port>& ports) {
  std::vector<TensorInfo> infos;
  for (const auto& [name, value] : ports) {
    infos.push_back(netlift::describe(name, graph.dtype(value), graph.shape(value)));
  }
  return infos;
}

Layer describe(const Graph& graph, const SourceLayer& source, const Cost& cost) {
  Layer layer{source.origin->name, source.origin->type, source.settings, source.inputs,
              describe(graph, source.outputs)};
  for (const SourceWeight& weight : source.weights) {
    layer.weights.push_back(ModelAccess::weight_of(weight));
    layer.parameters = checked_add(layer.parameters, product(weight.values.shape()));
  }
  const auto found = cost.by_origin.find(source.origin.get());
  layer.macs = found == cost.by_origin.end() ? 0 : found->second;
  return layer;
}

std::vector<Port> tensors_in_order(const std::vector<SourceLayer>& layers) {
  std::vector<Port> ports;
  for (const SourceLayer& layer : layers) {
    ports.insert(ports.end(), layer.outputs.begin(), layer.outputs.end());
  }
  std::ranges::stable_sort(ports, {}, &Port::value);
  return ports;
}

// A weight that several layers share counts once.
std::int64_t count_parameters(const std::vector<SourceLayer>& layers) {
  std::set<Constant> counted;
  std::int64_t count = 0;
  for (const SourceLayer& layer : layers) {
    for (const auto& [name, values] : layer.weights) {
      if (counted.insert(values).second) count = checked_add(count, product(values.shape()));
    }
  }
  return count;
}

// False if the outputs depend on a weight of which the file gives only the shape.
bool has_needed_weights(const Graph& graph, const std::vector<int>& uses) {
  for (Value value{0}; std::cmp_less(value.index, graph.value_count()); ++value.index) {
    const Constant& constant = graph.fact(value).constant;
    if (uses[value.index] > 0 && constant && !constant.has_values()) return false;
  }
  return true;
}

}  // namespace

TensorInfo describe(const std::string& name, DType dtype, const Shape& shape) {
  TensorInfo info{name, dtype};
  if (shape.is_ranked()) info.shape = public_sizes(shape);
  return info;
}

LoadedModel::LoadedModel(std::string file_name, Network read, Precision precision)
    : name(std::move(file_name)), network(std::move(read)), precision_(precision) {
  const Graph& graph = network.graph;
  inputs = describe(graph, graph.inputs());
  outputs = describe(graph, graph.outputs());
  tensors = describe(graph, tensors_in_order(network.layers));
  for (const auto* list : {&inputs, &outputs, &tensors}) {
    for (const TensorInfo& tensor : *list) tensors_by_name.emplace(tensor.name, &tensor);
  }

  const Cost cost = cost_of(network);
  for (const SourceLayer& layer : network.layers) layers.push_back(describe(graph, layer, cost));
  parameters = count_parameters(network.layers);
  macs = cost.total;

  const std::vector<int> uses = count_uses(graph);
  unsupported = ops::blockers(graph);
  has_weights = has_needed_weights(graph, uses);
  is_stateful = std::ranges::any_of(
      graph.states(), [&](const State& state) { return uses[state.current.index] > 0; });
}

std::shared_ptr<const runtime::Program> LoadedModel::program() const {
  const std::scoped_lock lock(mutex_);
  if (!program_) program_ = std::make_shared<runtime::Program>(simplify(network.graph), precision_);
  return program_;
}

Model LoadedModel::with_inputs(const std::set<std::string>& given) const {
  const std::scoped_lock lock(mutex_);
  if (!last_with_inputs_ || given != last_given_) {
    Network other = within_limits([&] { return optional_inputs.read_with(given); });
    other.limits = network.limits;
    last_with_inputs_ = ModelAccess::model_of(name, std::move(other), precision_);
    last_given_ = given;
  }
  return *last_with_inputs_;
}

}  // namespace netlift
