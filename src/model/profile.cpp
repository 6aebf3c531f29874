#include "model/profile.h"

#include <algorithm>
#include <map>

#include "model/loaded_model.h"
#include "model/random_input.h"

namespace netlift {
namespace {

using TensorsByName = std::map<std::string, Tensor>;

// The batch size of the first given input whose batch is free, or else 1.
std::int64_t batch_among(const Model& model, const TensorsByName& inputs) {
  for (const TensorInfo& input : model.inputs()) {
    const auto given = inputs.find(input.name);
    if (given == inputs.end() || !input.shape || input.shape->empty()) continue;
    if (given->second.rank() == std::ssize(*input.shape) && input.shape->front() == free_size) {
      return given->second.shape()[0];
    }
  }
  return 1;
}

}  // namespace

std::vector<LayerTime> median_profile(Session& session, std::span<const NamedTensor> inputs,
                                      std::size_t count) {
  std::vector<LayerTime> layers;
  std::vector<std::vector<double>> times;
  for (std::size_t run = 0; run < count; ++run) {
    layers = session.profile(inputs);
    times.resize(layers.size());
    for (std::size_t index = 0; index < layers.size(); ++index) {
      times[index].push_back(layers[index].milliseconds);
    }
  }
  for (std::size_t index = 0; index < layers.size(); ++index) {
    std::ranges::sort(times[index]);
    layers[index].milliseconds = times[index][(times[index].size() - 1) / 2];
  }
  return layers;
}

std::vector<NamedTensor> with_random_inputs(const Model& model, std::vector<NamedTensor> given,
                                            std::uint64_t seed, std::optional<std::int64_t> batch) {
  TensorsByName by_name;
  for (const auto& [name, tensor] : given) by_name.emplace(name, tensor);
  const std::int64_t size = batch.value_or(batch_among(model, by_name));
  const LoadedModel& loaded = ModelAccess::loaded(model);
  loaded.within_limits([&] {
    const RandomInputs random(loaded.network.graph);
    for (std::size_t position = 0; position < loaded.inputs.size(); ++position) {
      const std::string& name = loaded.inputs[position].name;
      if (!by_name.contains(name)) given.push_back({name, random.make(position, seed++, size)});
    }
  });
  return given;
}

std::vector<LayerTime> measure_layers(const Model& model, const SessionOptions& options,
                                      std::vector<NamedTensor> given) {
  // The median leaves out the first run, which plans and warms the caches.
  constexpr std::size_t runs = 11;
  Session session(model, options);
  return median_profile(session, with_random_inputs(model, std::move(given)), runs);
}

}  // namespace netlift
