#include <algorithm>

#include "compose/einsum.h"
#include "ops/gather.h"
#include "read/keras/layers/activation.h"
#include "read/keras/layers/arithmetic.h"
#include "read/keras/layers/layers.h"

namespace netlift::keras {
namespace {

Flows dense(Call& call) {
  const Wire x = call.input();
  const std::int64_t units = call.settings.count("units");
  const Wire kernel = call.weight("kernel", {x.shape()[-1].number(), units}, Role::kernel);
  return {activated(call, call.biased(matmul(x, kernel), {units})), call.mask()};
}

// Each weight counts as -1, 0 or 1. Without a threshold of its own, the layer takes half of the
// weights' mean size, and scales its result by that mean.
Flows ternary_dense(Call& call) {
  const Wire x = call.input();
  const std::int64_t units = call.settings.count("units");
  const Wire kernel = call.weight("kernel", {x.shape()[-1].number(), units}, Role::kernel);
  const Wire sizes = unary(UnaryFunction::abs, kernel);
  const Wire mean = reduce(Reduction::mean, sizes, {0, 1});
  const Json threshold = call.settings["threshold"];
  const Wire is_kept =
      compare(Relation::greater, sizes, threshold ? sizes.scalar(threshold.number()) : mean / 2);
  const Wire signs = only_where(is_kept, unary(UnaryFunction::sign, kernel));
  return {activated(call, call.biased(matmul(x, threshold ? signs : signs * mean), {units})),
          call.mask()};
}

Flows random_fourier_features(Call& call) {
  call.settings.ignore({"scale"});
  const Wire x = call.input();
  const std::int64_t units = call.settings.count("units");
  const Wire scale = call.weight("kernel_scale", {1}, Role::scale);
  const Wire kernel =
      call.weight("unscaled_kernel", {x.shape()[-1].number(), units}, Role::statistic);
  const Wire bias = call.weight("bias", {units}, Role::statistic);
  return unary(UnaryFunction::cos, matmul(x, (1 / scale) * kernel) + bias);
}

Flows maxout_dense(Call& call) {
  const Wire x = call.input();
  const std::int64_t units = call.settings.count("units");
  const std::int64_t pieces = call.settings.count("nb_feature");
  const Wire kernel = call.weight("kernel", {pieces, x.shape()[1].number(), units}, Role::kernel);
  const Wire all = call.biased(einsum("bi,piu->bpu", {x, kernel}), {pieces, units});
  return reduce(Reduction::max, all, {1});
}

Flows highway(Call& call) {
  call.settings.ignore({"transform_bias"});
  const Wire x = call.input();
  const std::int64_t width = x.shape()[1].number();
  const Wire kernel = call.weight("kernel", {width, width}, Role::kernel);
  const Wire gate_kernel = call.weight("carry_kernel", {width, width}, Role::kernel);
  const Wire y = activated(call, call.biased(matmul(x, kernel), {width}));
  const Wire gate = sigmoid(call.biased(matmul(x, gate_kernel), {width}, "carry_bias"));
  return y * gate + (1 - gate) * x;
}

// The axis that a letter of an einsum term names: from the back if the term starts with "...".
std::optional<std::int64_t> axis_of(char letter, std::string_view term) {
  const std::size_t at = term.find(letter);
  if (at == std::string_view::npos) return std::nullopt;
  return static_cast<std::int64_t>(at) - (term.starts_with('.') ? std::ssize(term) : 0);
}

Flows einsum_dense(Call& call) {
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
  Wire y = einsum(equation, {x, call.weight("kernel", kernel_shape, Role::kernel)});

  // The bias has every axis from the first that it varies along.
  Shape bias_shape(Sizes(y.rank(), 1));
  int first = y.rank();
  for (const char letter : call.settings.string("bias_axes", "")) {
    const std::int64_t axis = axis_of(letter, output_term).value_or(y.rank());
    bias_shape = bias_shape.with(axis, y.shape()[axis]);
    first = std::min<int>(first, axis < 0 ? axis + y.rank() : axis);
  }
  if (first < y.rank()) {
    const Wire bias = call.weight("bias", bias_shape.part(first, y.rank()).sizes(), Role::offset);
    y = call.dialect().is_surely_before({3, 10}) ? y + bias : keras_add(call.dialect(), y, bias);
  }
  return activated(call, y);
}

Wire embeddings(Call& call) {
  const Sizes shape{call.settings.count("input_dim"), call.settings.count("output_dim")};
  return call.weight("embeddings", shape, Role::offset);
}

Flows look_up(Call& call, Wire table) {
  require(call.inputs.size() == 1, "it takes one input but has ", call.inputs.size());
  const Wire x = call.inputs[0].value;
  const Wire rows = x.dtype() == DType::int64 ? x : cast(x, DType::int32);
  const Wire y = emit(ops::Gather{.wraps_negative = call.generation() == 3}, {table, rows});
  if (!call.settings.flag("mask_zero", false)) return y;
  return {y, compare(Relation::not_equal, x, x.scalar(0))};
}

Flows embedding(Call& call) { return look_up(call, embeddings(call)); }

Flows reversible_embedding(Call& call) {
  const Wire table = embeddings(call);
  const Sizes shape = table.shape().sizes();
  const Wire kernel = call.settings.flag("tie_weights", true)
                          ? transpose(table, {1, 0})
                          : call.weight("reverse_embeddings", {shape[1], shape[0]}, Role::kernel);
  const double cap = call.settings.number("logit_soft_cap", 0);
  if (!call.settings.flag("reverse", false)) return look_up(call, table);
  call.settings.ignore({"mask_zero"});
  const Wire logits = matmul(call.input(), kernel);
  return cap == 0 ? logits : tanh(logits / cap) * cap;
}

Flows masking(Call& call) {
  const Wire x = call.moved_input();
  const Wire is_set =
      compare(Relation::not_equal, x, x.scalar(call.settings.number("mask_value", 0)));
  const Wire mask = reduce(Reduction::max, is_set, {-1});
  return {only_where(unsqueeze(mask, {-1}), x), mask};
}

// Regularisers do nothing at inference, and hand on the very tensor that they were given.
Flows pass_through(Call& call) {
  call.settings.ignore({"rate", "stddev", "l1", "l2", "data_format", "drop_path_rate"});
  Flow output = call.inputs.at(0);
  output.value = call.moved_input();
  return output;
}

Flows identity(Call& call) {
  Flows outputs;
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    // Keras 3 hands on the very tensor.
    outputs.push_back(call.generation() == 3 ? call.inputs[index] : Flow());
    outputs.back().value = call.moved_input(index);
  }
  return outputs;
}

// What `model.add_loss` and `model.add_metric` leave in a config. No output reads them.
Flows loss_or_metric(Call& /*call*/) { not_supported("it serves only for training"); }

// The custom layers that keras.applications ships.

Flows layer_scale(Call& call) {
  call.settings.ignore({"init_values"});
  if (!call.settings["projection_dim"]) not_supported("this LayerScale is not ConvNeXt's");
  return call.input() * call.weight("gamma", {call.settings.count("projection_dim")}, Role::scale);
}

Flows stochastic_depth(Call& call) {
  if (!call.settings["drop_path_rate"] || call.inputs.size() != 1) {
    not_supported("this StochasticDepth is not ConvNeXt's");
  }
  return call.moved_input();
}

Flows custom_scale(Call& call) {
  if (!call.settings["scale"] || call.inputs.size() != 2) {
    not_supported("this CustomScaleLayer is not InceptionResNetV2's");
  }
  return call.input(0) + call.input(1) * call.settings.number("scale", 1);
}

}  // namespace

LayerTable core_layers() {
  return {
      {"Dense", dense},
      {"TimeDistributedDense", dense},
      {"TernaryDense", ternary_dense},
      {"RandomFourierFeatures", random_fourier_features},
      {"MaxoutDense", maxout_dense},
      {"Highway", highway},
      {"EinsumDense", einsum_dense},
      {"Embedding", embedding},
      {"ReversibleEmbedding", reversible_embedding},
      {"Masking", masking},
      {"Identity", identity},
      {"ActivityRegularization", pass_through},
      {"AlphaDropout", pass_through},
      {"Dropout", pass_through},
      {"GaussianDropout", pass_through},
      {"GaussianNoise", pass_through},
      {"SpatialDropout#D", pass_through},
      {"AddLoss", loss_or_metric},
      {"AddMetric", loss_or_metric},
      {"LayerScale", layer_scale},
      {"StochasticDepth", stochastic_depth},
      {"CustomScaleLayer", custom_scale},
      {"Custom>CustomScaleLayer", custom_scale},
  };
}

}  // namespace netlift::keras
