#include "read/keras/layers/arithmetic.h"
#include "read/keras/layers/layers.h"

namespace netlift::keras {
namespace {

Flows time_distributed(Call& call) {
  call.settings.ignore({"layer"});
  const Wire mask = call.mask();
  const Dialect& dialect = call.dialect();
  // Standalone Keras lets the inner layer see masks from 2.2 on, unless the batch's size is fixed.
  const auto shares_masks = [&] {
    return !dialect.is_standalone() ||
           (dialect.is_since({2, 2}) && !call.inputs[0].value.shape().part(0, 1).is_fixed());
  };
  const Wire handed_on = call.mask_if(call.output_mask(), [&] {
    return !dialect.is_since({3, 16});
  });
  Flows steps;
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    const Wire own_mask = index == 0 ? mask : *call.inputs[index].mask;
    Flow& step = steps.emplace_back(merge_axes(call.moved_input(index), 0, 2));
    if (own_mask && shares_masks()) *step.mask = merge_axes(own_mask, 0, 2);
    step.name = call.inputs[index].name;
    step.follows_placeholder = call.inputs[index].follows_placeholder;
  }
  const Wire leading = sizes_of(call.moved_input(0), 0, 2);
  const auto unmerged = [&](Wire y) { return reshape(y, {leading, sizes_of(y, 1, y.rank())}); };

  Flows outputs;
  for (const Flow& step : call.inner(call.held("layer"), steps).run()) {
    // Nothing can run after a placeholder that has left even the rank unknown.
    const bool is_ranked = step.value.shape().is_ranked();
    Flow& output = outputs.emplace_back(is_ranked ? unmerged(step.value) : step.value, handed_on);
    output.follows_placeholder = step.follows_placeholder;
    // Only Keras 2 asks the inner layer for its mask.
    if (call.generation() != 2 || !(mask || *step.mask) || !shares_masks()) continue;
    if (*step.mask) {
      *output.mask = unmerged(*step.mask);
    } else if (mask) {
      *output.mask = reduce(Reduction::max, mask, axis_range(2, mask.rank()));
    }
  }
  return outputs;
}

// Training leaves the inner layer's kernel normalised.
Flows spectral_normalization(Call& call) {
  call.settings.ignore({"layer", "power_iterations"});
  if (call.is_training())
    not_supported("it is called with training=True, so each run changes its weights");
  Layer& inner = call.held("layer");
  const Flow y = call.inner(inner, call.inputs).run().at(0);
  require(!inner.weights.empty() && !inner.weights[0].shape.empty(), "it wraps no kernel");
  const Sizes shape = inner.weights[0].shape;
  call.weight("kernel", shape, Role::alias);
  call.weight("vector_u", {1, shape.back()}, Role::statistic);
  return {y.value, *y.mask};
}

Flows pipeline(Call& call) {
  call.settings.ignore({"layers"});
  Flows flows = call.inputs;
  if (call.settings["mask"]) flows[0].mask = std::make_shared<Wire>(call.mask());
  for (const auto& [key, layer] : call.layer.children) flows = call.inner(*layer, flows).run();
  return flows;
}

}  // namespace

LayerTable wrapper_layers() {
  return {
      {"Pipeline", pipeline},
      {"SpectralNormalization", spectral_normalization},
      {"TimeDistributed", time_distributed},
  };
}

}  // namespace netlift::keras
