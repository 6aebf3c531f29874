#include "model/derived_model.h"

#include "compose/wire.h"
#include "model/loaded_model.h"
#include "model/subnetwork.h"
#include "ops/gather.h"

namespace netlift {
namespace {

// A constant that broadcasts `values` along an axis of `x`, which is counted from the back.
Wire per_channel(Wire x, int axis, const std::vector<float>& values) {
  std::vector<std::int64_t> shape(values.size() > 1 ? -axis : 0, 1);
  if (!shape.empty()) shape[0] = std::ssize(values);
  return x.constant(Tensor::copy_of<float>(shape, values).cast(x.dtype()));
}

Wire apply_scaling(const InputScaling& scaling, Wire x) {
  if (!scaling.order.empty()) {
    x = emit(ops::Gather{x.rank() + scaling.axis}, {x, x.integers(scaling.order)});
  }
  if (x.dtype() != DType::float64) x = cast(x, DType::float32);
  if (scaling.mean != std::vector{0.0F}) x = x - per_channel(x, scaling.axis, scaling.mean);
  if (scaling.scale != std::vector{1.0F}) x = x * per_channel(x, scaling.axis, scaling.scale);
  return x;
}

Network prepend_scaling(const Network& network, const InputScaling& scaling) {
  Network scaled{.format = network.format, .saved_with = network.saved_with};
  scaled.metadata = network.metadata;
  SourceLayer step{
      std::make_shared<const Origin>(Origin{"layer", input_scaling_name, "Rescaling"})};
  const auto make_input = [&](Graph& graph, const std::string& name, DType dtype,
                              const Shape& shape) {
    const bool holds_pixels = is_float(dtype) || dtype == DType::uint16;
    const Wire pixels(graph, graph.add_input(name, holds_pixels ? dtype : DType::uint8, shape));
    graph.set_origin(step.origin);
    step.inputs = {name};
    step.outputs = {{step.origin->name, cast(apply_scaling(scaling, pixels), dtype).value()}};
    return step.outputs[0].value;
  };
  const Port& output = network.graph.outputs()[0];
  scaled.graph.add_output(output.name, copy_subnetwork(network, output.value, scaled, make_input));
  // Keras lists its input as a layer. That layer's tensor must stay the unscaled input.
  const Port& input = scaled.graph.inputs()[0];
  for (SourceLayer& layer : scaled.layers) {
    for (Port& port : layer.outputs) {
      if (port.name == input.name) port.value = input.value;
    }
  }
  scaled.layers.insert(scaled.layers.begin(), std::move(step));
  return scaled;
}

}  // namespace

Model with_scaled_input(const Model& model, const InputScaling& scaling) {
  const LoadedModel& loaded = ModelAccess::loaded(model);
  return loaded.within_limits([&] {
    return ModelAccess::model_of(loaded.name, prepend_scaling(loaded.network, scaling),
                                 loaded.precision());
  });
}

Model with_limits(const Model& model, const Limits& limits) {
  const LoadedModel& loaded = ModelAccess::loaded(model);
  Network network = loaded.network;
  network.limits = limits;
  return ModelAccess::model_of(loaded.name, std::move(network), loaded.precision());
}

}  // namespace netlift
