#include <algorithm>

#include "compose/einsum.h"
#include "ops/gather.h"
#include "read/keras/layers/activation.h"
#include "read/keras/layers/layers.h"

namespace netlift::keras {
namespace {

KerasTensors dense(LayerCall& call) {
  const Wire x = call.input();
  const std::int64_t units = call.settings.count("units");
  const Wire kernel = call.weight("kernel", {x.shape()[-1].number(), units}, WeightRole::kernel);
  return {apply_activation(call, call.add_bias(matmul(x, kernel), {units})), call.mask()};
}

// Each weight is quantised to -1, 0 or 1. If the config has no threshold, it is half the weights'
// mean magnitude, and the result is scaled by that mean.
KerasTensors ternary_dense(LayerCall& call) {
  const Wire x = call.input();
  const std::int64_t units = call.settings.count("units");
  const Wire kernel = call.weight("kernel", {x.shape()[-1].number(), units}, WeightRole::kernel);
  const Wire sizes = abs(kernel);
  const Wire mean_size = mean(sizes, {0, 1});
  const Json threshold = call.settings["threshold"];
  const Wire is_kept = sizes > (threshold ? sizes.scalar(threshold.number()) : mean_size / 2);
  const Wire signs = only_where(is_kept, sign(kernel));
  return {apply_activation(
              call, call.add_bias(matmul(x, threshold ? signs : signs * mean_size), {units})),
          call.mask()};
}

KerasTensors random_fourier_features(LayerCall& call) {
  call.settings.ignore("scale");
  const Wire x = call.input();
  const std::int64_t units = call.settings.count("units");
  const Wire scale = call.weight("kernel_scale", {1}, WeightRole::scale);
  const Wire kernel =
      call.weight("unscaled_kernel", {x.shape()[-1].number(), units}, WeightRole::statistic);
  const Wire bias = call.weight("bias", {units}, WeightRole::statistic);
  return cos(matmul(x, (1 / scale) * kernel) + bias);
}

KerasTensors maxout_dense(LayerCall& call) {
  const Wire x = call.input();
  const std::int64_t units = call.settings.count("units");
  const std::int64_t pieces = call.settings.count("nb_feature");
  const Wire kernel =
      call.weight("kernel", {pieces, x.shape()[1].number(), units}, WeightRole::kernel);
  const Wire all = call.add_bias(einsum("bi,piu->bpu", {x, kernel}), {pieces, units});
  return reduce(Reduction::max, all, {1});
}

KerasTensors highway(LayerCall& call) {
  call.settings.ignore("transform_bias");
  const Wire x = call.input();
  const std::int64_t width = x.shape()[1].number();
  const Wire kernel = call.weight("kernel", {width, width}, WeightRole::kernel);
  const Wire gate_kernel = call.weight("carry_kernel", {width, width}, WeightRole::kernel);
  const Wire y = apply_activation(call, call.add_bias(matmul(x, kernel), {width}));
  const Wire gate = sigmoid(call.add_bias(matmul(x, gate_kernel), {width}, "carry_bias"));
  return y * gate + (1 - gate) * x;
}

// The axis that a letter of an einsum term names: from the back if the term starts with "...".
std::optional<std::int64_t> axis_of(char letter, std::string_view term) {
  const std::size_t at = term.find(letter);
  if (at == std::string_view::npos) return std::nullopt;
  return static_cast<std::int64_t>(at) - (term.starts_with('.') ? std::ssize(term) : 0);
}

KerasTensors einsum_dense(LayerCall& call) {
  const std::string equation = call.settings.string("equation", "");
  const std::size_t comma = equation.find(',');
  const std::size_t arrow = equation.find("->");
  require(comma < arrow && arrow != std::string::npos, "the equation \"", equation,
          "\" is not of the form input,kernel->output");
  const std::string input_term = equation.substr(0, comma);
  const std::string output_term = equation.substr(arrow + 2);
  const Json sizes = call.settings["output_shape"];
  const Shape declared = join({1}, sizes.is_list() ? shape_from(sizes) : Shape{sizes.integer()});

  const Wire x = call.input();
  Sizes kernel_shape;
  for (const char letter : equation.substr(comma + 1, arrow - comma - 1)) {
    const std::optional<std::int64_t> in = axis_of(letter, input_term);
    const std::optional<std::int64_t> out = axis_of(letter, output_term);
    require(in || out, "the kernel's axis ", letter, " is in neither the input nor the output");
    kernel_shape.push_back((in ? x.shape()[*in] : declared[out.value_or(0)]).number());
  }
  Wire y = einsum(equation, {x, call.weight("kernel", kernel_shape, WeightRole::kernel)});

  // Keras's bias has all the output's axes from the first of the "bias_axes" on.
  Shape bias_shape(Sizes(y.rank(), 1));
  int first = y.rank();
  for (const char letter : call.settings.string("bias_axes", "")) {
    const std::int64_t axis = axis_of(letter, output_term).value_or(y.rank());
    bias_shape = bias_shape.with(axis, y.shape()[axis]);
    first = std::min<int>(first, axis < 0 ? axis + y.rank() : axis);
  }
  if (first < y.rank()) {
    const Wire bias =
        call.weight("bias", bias_shape.part(first, y.rank()).sizes(), WeightRole::offset);
    y = call.dialect().is_surely_before({3, 10}) ? y + bias : keras_add(call.dialect(), y, bias);
  }
  return apply_activation(call, y);
}

Wire embeddings(LayerCall& call) {
  const Sizes shape{call.settings.count("input_dim"), call.settings.count("output_dim")};
  return call.weight("embeddings", shape, WeightRole::offset);
}

KerasTensors look_up(LayerCall& call, Wire table) {
  require(call.inputs.size() == 1, "it takes one input but has ", call.inputs.size());
  const Wire x = call.inputs[0].value;
  const Wire rows = x.dtype() == DType::int64 ? x : int32(x);
  const Wire y = emit(ops::Gather{.wraps_negative = call.major_version() == 3}, {table, rows});
  return {y, call.settings.flag("mask_zero") ? not_equal(x, 0) : Wire()};
}

KerasTensors embedding(LayerCall& call) { return look_up(call, embeddings(call)); }

KerasTensors reversible_embedding(LayerCall& call) {
  const Wire table = embeddings(call);
  const Sizes shape = table.shape().sizes();
  const Wire kernel =
      call.settings.flag("tie_weights", true)
          ? transpose(table, {1, 0})
          : call.weight("reverse_embeddings", {shape[1], shape[0]}, WeightRole::kernel);
  const double cap = call.settings.number("logit_soft_cap", 0);
  if (!call.settings.flag("reverse")) return look_up(call, table);
  call.settings.ignore("mask_zero");
  const Wire logits = matmul(call.input(), kernel);
  return cap == 0 ? logits : tanh(logits / cap) * cap;
}

KerasTensors masking(LayerCall& call) {
  const Wire x = call.autocast_input();
  const Wire is_set = not_equal(x, call.settings.number("mask_value", 0));
  const Wire mask = reduce(Reduction::max, is_set, {-1});
  return {only_where(unsqueeze(mask, {-1}), x), mask};
}

// Dropout and other regularisers do nothing at inference. They return the same tensor object, so
// its mask stays shared.
KerasTensors pass_through(LayerCall& call) {
  call.settings.ignore("rate stddev l1 l2 data_format drop_path_rate");
  KerasTensor output = call.inputs.at(0);
  output.value = call.autocast_input();
  return output;
}

KerasTensors identity(LayerCall& call) {
  KerasTensors outputs;
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    // Keras 3 returns the same tensor object, with its mask. Keras 2 drops the mask.
    outputs.push_back(call.major_version() == 3 ? call.inputs[index] : KerasTensor());
    outputs.back().value = call.autocast_input(index);
  }
  return outputs;
}

// What `model.add_loss` and `model.add_metric` leave in a config. No output reads them.
KerasTensors loss_or_metric(LayerCall& /*call*/) { not_supported("it serves only for training"); }

// The custom layers that keras.applications ships.

KerasTensors layer_scale(LayerCall& call) {
  call.settings.ignore("init_values");
  if (!call.settings["projection_dim"]) not_supported("this LayerScale is not ConvNeXt's");
  return call.input() *
         call.weight("gamma", {call.settings.count("projection_dim")}, WeightRole::scale);
}

KerasTensors stochastic_depth(LayerCall& call) {
  if (!call.settings["drop_path_rate"] || call.inputs.size() != 1) {
    not_supported("this StochasticDepth is not ConvNeXt's");
  }
  return call.autocast_input();
}

KerasTensors custom_scale(LayerCall& call) {
  if (!call.settings["scale"] || call.inputs.size() != 2) {
    not_supported("this CustomScaleLayer is not InceptionResNetV2's");
  }
  return call.input(0) + call.input(1) * call.settings.number("scale", 1);
}

}  // namespace

LayerEntries core_layers() {
  return {
      {"Dense TimeDistributedDense", dense},
      {"TernaryDense", ternary_dense},
      {"RandomFourierFeatures", random_fourier_features},
      {"MaxoutDense", maxout_dense},
      {"Highway", highway},
      {"EinsumDense", einsum_dense},
      {"Embedding", embedding},
      {"ReversibleEmbedding", reversible_embedding},
      {"Masking", masking},
      {"Identity", identity},
      {"ActivityRegularization AlphaDropout Dropout GaussianDropout GaussianNoise SpatialDropout#D",
       pass_through},
      {"AddLoss AddMetric", loss_or_metric},
      {"LayerScale", layer_scale},
      {"StochasticDepth", stochastic_depth},
      {"CustomScaleLayer Custom>CustomScaleLayer", custom_scale},
  };
}

}  // namespace netlift::keras
