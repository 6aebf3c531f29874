#include "read/keras/layers/activation.h"

#include <cmath>

#include "read/keras/layers/layers.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

using Kind = Activation::Kind;

constexpr double masked_score = -1e9;

// An internal name for `keras.ops.gelu`, which uses the tanh approximation by default, unlike
// `keras.activations.gelu`.
constexpr std::string_view tanh_gelu = "ops.gelu";

double slope_of(LayerSettings& arguments, double fallback) {
  return arguments.number("negative_slope", arguments.number("alpha", fallback));
}

// The activations that are one operator in the graph.
std::optional<Activation> single_operator(std::string_view name, LayerSettings& arguments,
                                          int major_version) {
  if (name == "linear") return Activation{};
  if (name == "relu") return Activation::relu();
  if (name == "relu6") return Activation::relu(6);
  if (name == "leaky_relu") return {{Kind::leaky_relu, slope_of(arguments, 0.2)}};
  if (name == "elu") return {{Kind::elu, arguments.number("alpha", 1), 1}};
  if (name == "selu") return Activation::selu();
  if (name == "sigmoid") return {{Kind::sigmoid}};
  if (name == "tanh") return {{Kind::tanh}};
  if (name == "hard_sigmoid") return {{Kind::hard_sigmoid, major_version < 3 ? 0.2 : 1.0 / 6, 0.5}};
  if (name == "swish" || name == "silu") return {{Kind::swish}};
  if (name == "gelu") return {{arguments.flag("approximate") ? Kind::gelu_tanh : Kind::gelu}};
  if (name == tanh_gelu) return {{Kind::gelu_tanh}};
  if (name == "softplus") return {{Kind::softplus}};
  if (name == "softsign") return {{Kind::softsign}};
  if (name == "mish") return {{Kind::mish}};
  // Before Keras 3 these names can only be a user's own functions.
  if (major_version < 3) return std::nullopt;
  if (name == "hard_silu" || name == "hard_swish") return {{Kind::hard_swish, 1.0 / 6, 0.5}};
  if (name == "hard_tanh") return {{Kind::clip, -1, 1}};
  if (name == "sparse_sigmoid") return {{Kind::hard_sigmoid, 0.5, 0.5}};
  return std::nullopt;
}

// Keras's relu, with its negative slope, upper limit and threshold.
Wire general_relu(Wire x, LayerSettings& arguments) {
  const double slope = slope_of(arguments, 0);
  const double limit = arguments.number("max_value", infinity);
  const double threshold = arguments.number("threshold", 0);
  if (!is_float(x.dtype())) {
    if (slope != 0) not_supported("a negative slope on integers is not supported");
    // Keras converts both bounds to the integers' dtype.
    const Wire above = only_where(x > std::trunc(threshold), x);
    return limit == infinity ? above : minimum(maximum(above, 0), std::trunc(limit));
  }
  if (slope != 0 && limit == infinity && threshold == 0)
    return activate({Kind::leaky_relu, slope}, x);
  Wire above = threshold == 0 ? x : only_where(x > threshold, x);
  if (threshold == 0 || limit != infinity) above = activate(Activation::relu(limit), above);
  return slope == 0 ? above : above - slope * relu(threshold - x);
}

// Before 3.16, Keras computes the threshold from the sum of all the cumulative sums over the
// support, where the paper uses only the last. The result does not add up to 1, but models were
// trained with it.
Wire sparsemax(Wire x, std::int64_t axis, const Dialect& dialect) {
  const Wire descending = sort_along(x, axis, true).first;
  const Wire ranks = cumulative_sum(broadcast_like(x.scalar(1), x), axis);
  const Wire sums = cumulative_sum(descending, axis);
  const Wire support = descending - (sums - 1) / ranks > 0;
  const auto total = [&](Wire terms) { return sum(only_where(support, terms), {axis}, true); };
  return relu(x - (total(dialect.is_since({3, 16}) ? descending : sums) - 1) / total(x.scalar(1)));
}

// The activations that Keras 3 added and that take several operators. Absent for any other name.
Wire keras3_formula(std::string_view name, Wire x, LayerSettings& arguments,
                    const Dialect& dialect) {
  if (name == "log_sigmoid") return log_sigmoid(x);
  if (name == "tanh_shrink") return x - tanh(x);
  if (name == "squareplus") return (x + sqrt(square(x) + arguments.number("b", 4))) / 2;
  if (name == "sparse_plus") return select(x < 1, square(relu(x + 1)) / 4, x);
  if (name == "sparsemax") return sparsemax(x, arguments.integer("axis", -1), dialect);
  if (name == "celu") {
    const double alpha = arguments.number("alpha", 1);
    return relu(x) + alpha * unary(UnaryFunction::expm1, minimum(x, 0) / alpha);
  }
  if (name == "hard_shrink") {
    return only_where(abs(x) > arguments.number("threshold", 0.5), x);
  }
  if (name == "soft_shrink") {
    const double threshold = arguments.number("threshold", 0.5);
    return only_where(abs(x) > threshold, x - clamp(x, -threshold, threshold));
  }
  if (name == "threshold" && arguments["threshold"]) {
    return select(x > arguments.number("threshold", 0), x,
                  x.scalar(arguments.number("default_value", 0)));
  }
  if (name == "glu") {
    const std::int64_t axis = arguments.integer("axis", -1);
    const std::int64_t size = x.shape()[axis].number();
    require(size % 2 == 0, "glu halves an axis, but its size is ", size);
    return slice(x, axis, 0, size / 2) * sigmoid(slice(x, axis, size / 2));
  }
  return {};
}

// The built-in activation that a setting refers to, or "" if it is a user's function. Keras saves a
// function from outside `keras.activations` with its module, even if it has a built-in's name.
std::string activation_name(const LayerCall& call, Json setting, std::string_view fallback) {
  if (!setting) return std::string(fallback);
  std::string name = (setting.is_object() ? setting["config"] : setting).string_or("");
  // Keras had no gelu before 2.4. This one is a user's function, and could be either of two
  // formulas.
  if (name == "gelu" && call.dialect().is_surely_before({2, 4})) return "";
  // Keras 2 saves `tf.nn.softmax` and `tf.nn.log_softmax` under these names, with no usable module.
  if (name == "softmax_v2" || name == "log_softmax_v2") return name.substr(0, name.size() - 3);
  if (!setting.is_object()) return name;

  const std::string module = setting["module"].string_or("");
  if (setting["registered_name"].string_or("").find('>') != std::string::npos) return "";
  const auto is_in = [&](std::string_view packages) { return is_in_package(module, packages); };
  if (is_in(
          "keras.activations keras.src.activations tf_keras.activations tf_keras.src.activations"))
    return name;
  if (is_in("keras.ops keras.src.ops")) return name == "gelu" ? std::string(tanh_gelu) : name;
  // hard_sigmoid is ambiguous here: TensorFlow has none, and Keras's backends have two different
  // ones.
  const bool is_known =
      is_in("tensorflow keras.backend keras.src.backend keras.src.legacy.backend");
  return is_known && name != "hard_sigmoid" && (name != "gelu" || is_in("tensorflow")) ? name : "";
}

// The input of a ReLU, which leaves integers uncast.
Wire relu_input(const LayerCall& call) {
  return is_integer(call.autocast_input().dtype()) ? call.autocast_input() : call.input();
}

KerasTensors activation_layer(LayerCall& call) {
  const std::string name = activation_name(call, call.settings["activation"], "linear");
  const Wire x = name == "linear"                    ? call.autocast_input()
                 : name == "relu" || name == "relu6" ? relu_input(call)
                                                     : call.input();
  return {apply_activation(call, x), call.mask()};
}

KerasTensors relu_layer(LayerCall& call) {
  // Before 2.5, tf.keras misspelled `supports_masking` in this layer, so it drops the mask.
  const Wire mask = call.mask_if(call.mask(), [&] {
    return call.dialect().is_standalone() || call.dialect().is_since({2, 5});
  });
  const bool is_leaky = slope_of(call.settings, 0) != 0;
  return {general_relu(is_leaky ? call.input() : relu_input(call), call.settings), mask};
}

KerasTensors leaky_relu(LayerCall& call) {
  return {activate({Kind::leaky_relu, slope_of(call.settings, 0.3)}, call.input()), call.mask()};
}

KerasTensors elu(LayerCall& call) {
  return {named_activation("elu", call.input(), call.settings, call.dialect()), call.mask()};
}

KerasTensors thresholded_relu(LayerCall& call) {
  const Wire x = call.input();
  return {only_where(x > call.settings.number("theta", 1), x), call.mask()};
}

// Declares a weight that has the shape of one example, but size 1 along the "shared_axes".
Wire elementwise_weight(LayerCall& call, const std::string& name, WeightRole role) {
  Shape shape = call.input().shape();
  for (const std::int64_t axis : call.settings.integers("shared_axes")) {
    shape = shape.with(axis > 0 ? axis : checked_add(axis, -1), 1);
  }
  const Sizes sizes = shape.part(1, shape.rank()).sizes();
  // Keras 1 does not record the shared axes. Its manual suggests sharing all but the channels, so a
  // weight of that shape is accepted too.
  std::optional<Sizes> per_channel;
  if (call.major_version() == 1 && sizes.size() > 1) {
    const std::size_t channels =
        call.dialect().channels_first.value_or(false) ? 0 : sizes.size() - 1;
    per_channel.emplace(sizes.size(), 1)[channels] = sizes[channels];
  }
  return call.weight(name, sizes, role, per_channel);
}

KerasTensors prelu(LayerCall& call) {
  const Wire slopes = elementwise_weight(call, "alpha", WeightRole::offset);
  return {binary(BinaryFunction::prelu, call.input(), slopes), call.mask()};
}

KerasTensors parametric_softplus(LayerCall& call) {
  const Wire alphas = elementwise_weight(call, "alphas", WeightRole::scale);
  const Wire betas = elementwise_weight(call, "betas", WeightRole::scale);
  return {activate({Kind::softplus}, betas * call.input()) * alphas, call.mask()};
}

KerasTensors srelu(LayerCall& call) {
  const Wire x = call.input();
  const Wire left = elementwise_weight(call, "t_left", WeightRole::offset);
  const Wire left_slope = elementwise_weight(call, "a_left", WeightRole::offset);
  const Wire width = abs(elementwise_weight(call, "t_right", WeightRole::scale));
  const Wire right_slope = elementwise_weight(call, "a_right", WeightRole::scale);
  const Wire middle = left + minimum(relu(x - left), width);
  return {middle - left_slope * relu(left - x) + right_slope * relu(x - (left + width)),
          call.mask()};
}

KerasTensors softmax_layer(LayerCall& call) {
  const Axes axes = call.settings.integers("axis", {-1});
  // The layer had no `mask` parameter before 2.4.
  const Wire mask = call.mask_if(call.raw_mask(), [&] {
    return call.has_mask_argument() || call.dialect().is_since_tensorflow({2, 4});
  });
  const Wire y = masked_softmax(call.dialect(), call.input(), axes, mask,
                                call.settings.flag("robust_masking"));
  return {y, call.output_mask()};
}

}  // namespace

Wire add_mask_penalty(Wire scores, Wire mask) {
  return mask ? scores + (1 - cast(mask, scores.dtype())) * masked_score : scores;
}

Wire fill_masked_scores(Wire scores, Wire mask) {
  return mask ? select(mask, scores, scores.scalar(masked_score)) : scores;
}

Wire masked_softmax(const Dialect& dialect, Wire x, const Axes& axes, Wire mask, bool is_robust) {
  if (!mask) return joint_softmax(x, axes);
  // From 3.10, a fully masked row gives zeros.
  const bool zeroes = dialect.is_since({3, 10});
  const bool is_boolean = mask.dtype() == DType::boolean;
  if (!is_robust && !(zeroes && (is_boolean || dialect.is_since({3, 13})))) {
    const Wire weights = joint_softmax(add_mask_penalty(x, mask), axes);
    return zeroes ? weights * cast(mask, x.dtype()) : weights;
  }
  if (!is_boolean) mask = cast(mask, DType::float32) > 0.5;
  const Wire weights = joint_softmax(fill_masked_scores(x, mask), axes);
  return zeroes ? only_where(mask, weights) : weights;
}

Wire named_activation(std::string_view name, Wire x, LayerSettings& arguments,
                      const Dialect& dialect) {
  const int major_version = dialect.major_version;
  if (name == "relu") return general_relu(x, arguments);
  if (name == "relu6" && is_integer(x.dtype())) return clamp(x, x.scalar(0), x.scalar(6));
  if (const auto single = single_operator(name, arguments, major_version))
    return activate(*single, x);
  if (name == "exponential") return exp(x);
  if (name == "log_softmax") return log_softmax(x, arguments.integer("axis", -1));
  if (name == "softmax") return joint_softmax(x, arguments.integers("axis", {-1}));
  return major_version == 3 ? keras3_formula(name, x, arguments, dialect) : Wire();
}

Wire apply_activation(LayerCall& call, Wire x) {
  const Json setting = call.settings["activation"];
  if (Layer* layer = call.layer.child("activation"))
    return call.sublayer_call(*layer, x).run().at(0).value;
  LayerSettings defaults;
  const Wire y =
      named_activation(activation_name(call, setting, "linear"), x, defaults, call.dialect());
  if (!y) {
    not_supported("the activation ", setting.is_object() ? setting["config"] : setting,
                  " is not one of Keras's own");
  }
  return y;
}

Activation cell_activation(LayerCall& call, std::string_view key, std::string_view fallback) {
  const Json setting = call.settings[key];
  const std::string name = activation_name(call, setting, setting.exists() ? "linear" : fallback);
  LayerSettings defaults;
  const std::optional<Activation> activation =
      single_operator(name, defaults, call.major_version());
  if (!activation)
    not_supported("the ", key, " ", setting, " is not supported in a recurrent cell");
  return *activation;
}

LayerEntries activation_layers() {
  return {
      {"Activation", activation_layer},
      {"ELU", elu},
      {"LeakyReLU", leaky_relu},
      {"PReLU", prelu},
      {"ParametricSoftplus", parametric_softplus},
      {"ReLU", relu_layer},
      {"SReLU", srelu},
      {"Softmax", softmax_layer},
      {"ThresholdedReLU", thresholded_relu},
  };
}

}  // namespace netlift::keras
