#include "model/profile.h"

#include <algorithm>

namespace netlift {
namespace {

// A batch that is not given follows the inputs that are.
std::int64_t batch_among(const Model& model, const std::vector<NamedTensor>& inputs) {
  for (const TensorInfo& input : model.inputs()) {
    const auto given = std::ranges::find(inputs, input.name, &NamedTensor::name);
    if (given == inputs.end() || !input.shape || input.shape->empty()) continue;
    if (given->tensor.rank() == std::ssize(*input.shape) && input.shape->front() == free_size) {
      return given->tensor.shape()[0];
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
  const std::int64_t size = batch.value_or(batch_among(model, given));
  for (const TensorInfo& input : model.inputs()) {
    if (std::ranges::count(given, input.name, &NamedTensor::name) > 0) continue;
    given.push_back({input.name, model.random_input(input.name, seed++, size)});
  }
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
