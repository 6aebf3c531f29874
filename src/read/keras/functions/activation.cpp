// Activations as functions, and attention.

#include "read/keras/layers/activation.h"

#include "read/keras/functions/arguments.h"
#include "read/keras/layers/masks.h"

namespace netlift::keras::functions {
namespace {

Wire activation_of(Arguments& in, std::string_view name, Wire x) {
  const Wire y = named_activation(name, x, in.settings, in.call.dialect());
  require(bool(y), "this Keras has no such activation");
  return y;
}

FunctionBuilder activation(std::string_view name) {
  return [=](Arguments& in) { return activation_of(in, name, in.floats()); };
}

KerasTensors relu6(Arguments& in) {
  const Wire x = in.x();
  return activation_of(in, "relu6", is_integer(x.dtype()) ? x : in.floats());
}

KerasTensors threshold(Arguments& in) {
  const Wire x = in.x();
  const Wire limit = in.tensor(in.named("threshold threshold_value"), x.dtype());
  return select(x > limit, x, in.tensor(in.named("default_value value"), x.dtype()));
}

KerasTensors silu(Arguments& in) {
  const Wire x = in.floats();
  const double beta = in.settings.number("beta", 1);
  return beta == 1 ? activate({Activation::Kind::swish}, x) : x * sigmoid(x * beta);
}

// axis=None means all axes in Keras, and the last axis in TensorFlow.
FunctionBuilder softmax_function(bool takes_log) {
  return [=](Arguments& in) {
    const Wire x = in.floats();
    const Json given = in.named("axis dim");
    const bool is_last = !given && !(in.is_keras() && in.call.layer.config["axis"].exists());
    const Axes axes = is_last ? Axes{-1} : in.axes(given, x);
    if (!takes_log) return joint_softmax(x, axes);
    return axes.size() == 1 ? log_softmax(x, axes[0]) : x - log_sum_exp(x, axes, true);
  };
}

KerasTensors concatenated_relu(Arguments& in) {
  const Wire x = in.floats();
  return relu(concat({x, -x}, in.settings.integer("axis", -1)));
}

// `dot_product_attention`. Query, key and value are [batch, steps, heads, width].
KerasTensors attention(Arguments& in) {
  // Flash attention is another way to the same result.
  in.settings.ignore("flash_attention");
  std::vector<Wire> given = in.promoted({in.get(0, "query"), in.get(1, "key"), in.get(2, "value")},
                                        ScalarPromotion::strong);
  const std::int64_t heads = given[0].shape()[2].number();
  for (Wire& x : given) {
    const std::int64_t own_heads = x.shape()[2].number();
    // A group of query heads shares one key and one value.
    x = transpose(own_heads > 1 ? repeat_each(x, 2, heads / own_heads) : x, {0, 2, 1, 3});
  }
  Wire scores = matmul(given[0], matrix_transpose(given[1]));
  const Json scale = in.get(5, "scale");
  scores = scores * (scale ? in.tensor(scale, scores.dtype())
                           : 1 / sqrt(cast(length_of(given[1], -1), scores.dtype())));
  if (const Json bias = in.get(3, "bias")) scores = scores + in.tensor(bias, scores.dtype());

  const Json mask = in.get(4, "mask");
  Wire seen = mask ? to_bool(in.tensor(mask)) : Wire();
  if (in.settings.flag("is_causal")) {
    seen = and_masks(seen, diagonal_offsets(scores) <= 0);
  }
  // Keras masks with this finite number, not -infinity, so a fully masked row attends to all steps
  // equally.
  if (seen) scores = select(seen, scores, scores.scalar(-0.7 * 3.38953e38));
  return transpose(matmul(softmax(scores, -1), given[2]), {0, 2, 1, 3});
}

}  // namespace

FunctionEntries activation_functions() {
  return {
      {"Relu ReLU tf.relu op.Relu",
       [](Arguments& in) { return activation_of(in, "relu", in.x()); }},
      {"Relu6 tf.relu6 op.Relu6", relu6},
      {"tf.crelu", concatenated_relu},
      {"LeakyRelu tf.leaky_relu op.LeakyRelu", activation("leaky_relu")},
      {"Elu tf.elu op.Elu", activation("elu")},
      {"Selu tf.selu op.Selu", activation("selu")},
      {"Celu", activation("celu")},
      {"Gelu tf.gelu", activation("gelu")},
      {"Glu", activation("glu")},
      {"Sigmoid tf.sigmoid op.Sigmoid", activation("sigmoid")},
      {"Silu tf.silu tf.swish", silu},
      {"Mish", activation("mish")},
      {"Softplus tf.softplus op.Softplus", activation("softplus")},
      {"Softsign tf.softsign op.Softsign", activation("softsign")},
      {"LogSigmoid tf.log_sigmoid", [](Arguments& in) { return log_sigmoid(in.floats()); }},
      {"HardSigmoid", activation("hard_sigmoid")},
      {"HardSilu", activation("hard_silu")},
      {"HardTanh", activation("hard_tanh")},
      {"HardShrink", activation("hard_shrink")},
      {"SoftShrink", activation("soft_shrink")},
      {"TanhShrink", activation("tanh_shrink")},
      {"Squareplus", activation("squareplus")},
      {"SparsePlus", activation("sparse_plus")},
      {"SparseSigmoid", activation("sparse_sigmoid")},
      {"Sparsemax", activation("sparsemax")},
      {"Threshold", threshold},
      {"Softmax tf.softmax op.Softmax", softmax_function(false)},
      {"LogSoftmax tf.log_softmax op.LogSoftmax", softmax_function(true)},
      {"DotProductAttention", attention},
  };
}

}  // namespace netlift::keras::functions
