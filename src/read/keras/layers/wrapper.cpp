#include "read/keras/layers/layers.h"

namespace netlift::keras {
namespace {

// Merges the time axis into the batch axis, applies the inner layer once, and splits the axes
// again.
KerasTensors time_distributed(LayerCall& call) {
  call.settings.ignore("layer");
  const Wire mask = call.mask();
  const Dialect& dialect = call.dialect();
  // Standalone Keras lets the inner layer see masks from 2.2 on, unless the batch's size is fixed.
  const auto shares_masks = [&] {
    return !dialect.is_standalone() ||
           (dialect.is_since({2, 2}) && !call.inputs[0].value.shape().part(0, 1).is_fixed());
  };
  const Wire propagated = call.mask_if(call.output_mask(), [&] {
    return !dialect.is_since({3, 16});
  });
  KerasTensors steps;
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    const Wire own_mask = index == 0 ? mask : *call.inputs[index].mask;
    KerasTensor& step = steps.emplace_back(merge_axes(call.autocast_input(index), 0, 2));
    if (own_mask && shares_masks()) *step.mask = merge_axes(own_mask, 0, 2);
    step.name = call.inputs[index].name;
    step.follows_unsupported = call.inputs[index].follows_unsupported;
  }
  const Wire leading = sizes_of(call.autocast_input(0), 0, 2);
  const auto unmerged = [&](Wire y) { return reshape(y, {leading, sizes_of(y, 1, y.rank())}); };

  KerasTensors outputs;
  for (const KerasTensor& step : call.sublayer_call(call.sublayer("layer"), steps).run()) {
    // The rank is unknown only after an unsupported layer. Nothing can run then, so the reshape is
    // skipped.
    const bool is_ranked = step.value.shape().is_ranked();
    KerasTensor& output =
        outputs.emplace_back(is_ranked ? unmerged(step.value) : step.value, propagated);
    output.follows_unsupported = step.follows_unsupported;
    // Only Keras 2 asks the inner layer for its mask.
    if (call.major_version() != 2 || !(mask || *step.mask) || !shares_masks()) continue;
    if (*step.mask) {
      *output.mask = unmerged(*step.mask);
    } else if (mask) {
      *output.mask = reduce(Reduction::max, mask, axis_range(2, mask.rank()));
    }
  }
  return outputs;
}

// Training stores the kernel already normalised, so at inference this is just the inner layer.
KerasTensors spectral_normalization(LayerCall& call) {
  call.settings.ignore("layer power_iterations");
  if (call.is_training())
    not_supported("it is called with training=True, so each run changes its weights");
  Layer& inner = call.sublayer("layer");
  const KerasTensor y = call.sublayer_call(inner, call.inputs).run().at(0);
  require(!inner.weights.empty() && !inner.weights[0].shape.empty(), "it wraps no kernel");
  const Sizes shape = inner.weights[0].shape;
  call.weight("kernel", shape, WeightRole::alias);
  call.weight("vector_u", {1, shape.back()}, WeightRole::statistic);
  return {y.value, *y.mask};
}

KerasTensors pipeline(LayerCall& call) {
  call.settings.ignore("layers");
  KerasTensors tensors = call.inputs;
  if (call.settings["mask"]) tensors[0].mask = std::make_shared<Wire>(call.mask());
  for (const auto& [key, layer] : call.layer.children)
    tensors = call.sublayer_call(*layer, tensors).run();
  return tensors;
}

}  // namespace

LayerEntries wrapper_layers() {
  return {
      {"Pipeline", pipeline},
      {"SpectralNormalization", spectral_normalization},
      {"TimeDistributed", time_distributed},
  };
}

}  // namespace netlift::keras
