#include "read/keras/layers/activation.h"

#include <algorithm>
#include <cmath>

#include "ops/softmax.h"
#include "ops/top_k.h"
#include "read/keras/layers/arithmetic.h"
#include "read/keras/layers/layers.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

using Kind = Activation::Kind;

constexpr double masked_score = -1e9;

// No name in a file: `keras.ops.gelu`, which unlike the activation approximates by default.
constexpr std::string_view tanh_gelu = "ops.gelu";

double slope_of(Settings& arguments, double fallback) {
  return arguments.number("negative_slope", arguments.number("alpha", fallback));
}

std::optional<Activation> single_operator(std::string_view name, Settings& arguments,
                                          int generation) {
  if (name == "linear") return Activation{};
  if (name == "relu") return Activation::relu();
  if (name == "relu6") return Activation::relu(6);
  if (name == "leaky_relu") return {{Kind::leaky_relu, slope_of(arguments, 0.2)}};
  if (name == "elu") return {{Kind::elu, arguments.number("alpha", 1), 1}};
  if (name == "selu") return Activation::selu();
  if (name == "sigmoid") return {{Kind::sigmoid}};
  if (name == "tanh") return {{Kind::tanh}};
  if (name == "hard_sigmoid") return {{Kind::hard_sigmoid, generation < 3 ? 0.2 : 1.0 / 6, 0.5}};
  if (name == "swish" || name == "silu") return {{Kind::swish}};
  if (name == "gelu")
    return {{arguments.flag("approximate", false) ? Kind::gelu_tanh : Kind::gelu}};
  if (name == tanh_gelu) return {{Kind::gelu_tanh}};
  if (name == "softplus") return {{Kind::softplus}};
  if (name == "softsign") return {{Kind::softsign}};
  if (name == "mish") return {{Kind::mish}};
  // Before Keras 3 these names can only be a user's own functions.
  if (generation < 3) return std::nullopt;
  if (name == "hard_silu" || name == "hard_swish") return {{Kind::hard_swish, 1.0 / 6, 0.5}};
  if (name == "hard_tanh") return {{Kind::clip, -1, 1}};
  if (name == "sparse_sigmoid") return {{Kind::hard_sigmoid, 0.5, 0.5}};
  return std::nullopt;
}

Wire general_relu(Wire x, Settings& arguments) {
  const double slope = slope_of(arguments, 0);
  const double limit = arguments.number("max_value", infinity);
  const double threshold = arguments.number("threshold", 0);
  if (!is_float(x.dtype())) {
    if (slope != 0) not_supported("a negative slope on integers is not supported");
    // Keras converts both bounds to the integers' dtype.
    const Wire above = only_where(x > std::trunc(threshold), x);
    return limit == infinity ? above
                             : minimum(maximum(above, x.scalar(0)), x.scalar(std::trunc(limit)));
  }
  if (slope != 0 && limit == infinity && threshold == 0)
    return activate({Kind::leaky_relu, slope}, x);
  Wire above = threshold == 0 ? x : only_where(x > threshold, x);
  if (threshold == 0 || limit != infinity) above = activate(Activation::relu(limit), above);
  return slope == 0 ? above : above - slope * relu(threshold - x);
}

// Before 3.16 Keras takes the threshold from the sum of the running sums over the support, where
// the paper takes the last of them. The result does not add up to 1, but models were trained on it.
Wire sparsemax(Wire x, std::int64_t axis, const Dialect& dialect) {
  const Wire sorted = emit(ops::TopK{axis}, {x, size_of(x, axis)});
  const ops::Accumulate running_sum{ops::Accumulate::Kind::sum, axis};
  const Wire ranks = emit(running_sum, {expand(x.scalar(1), {sizes_of(x, 0, x.rank())})});
  const Wire sums = emit(running_sum, {sorted});
  const Wire support = sorted - (sums - 1) / ranks > 0;
  const auto total = [&](Wire terms) {
    return reduce(Reduction::sum, only_where(support, terms), {axis}, true);
  };
  return relu(x - (total(dialect.is_since({3, 16}) ? sorted : sums) - 1) / total(x.scalar(1)));
}

Wire keras3_formula(std::string_view name, Wire x, Settings& arguments, const Dialect& dialect) {
  if (name == "log_sigmoid") return -activate({Kind::softplus}, -x);
  if (name == "tanh_shrink") return x - tanh(x);
  if (name == "squareplus") return (x + sqrt(square(x) + arguments.number("b", 4))) / 2;
  if (name == "sparse_plus") return select(x < 1, square(relu(x + 1)) / 4, x);
  if (name == "sparsemax") return sparsemax(x, arguments.integer("axis", -1), dialect);
  if (name == "celu") {
    const double alpha = arguments.number("alpha", 1);
    return relu(x) + alpha * unary(UnaryFunction::expm1, minimum(x, x.scalar(0)) / alpha);
  }
  if (name == "hard_shrink") {
    return only_where(unary(UnaryFunction::abs, x) > arguments.number("threshold", 0.5), x);
  }
  if (name == "soft_shrink") {
    const double threshold = arguments.number("threshold", 0.5);
    return only_where(unary(UnaryFunction::abs, x) > threshold,
                      x - activate({Kind::clip, -threshold, threshold}, x));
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

// The name of the built-in activation that a setting means; empty if it is none. A function from
// anywhere but Keras's activations is written with its module, even under one of Keras's names.
std::string activation_name(const Call& call, Json setting, std::string_view fallback) {
  if (!setting) return std::string(fallback);
  std::string name = (setting.is_object() ? setting["config"] : setting).string_or("");
  // It was a user's own function then, and there are two formulas of that name.
  if (name == "gelu" && call.dialect().is_surely_before({2, 4})) return "";
  // TensorFlow's own names for these two, which Keras 2 writes with no module of use.
  if (name == "softmax_v2" || name == "log_softmax_v2") return name.substr(0, name.size() - 3);
  if (!setting.is_object()) return name;

  const std::string module = setting["module"].string_or("");
  if (setting["registered_name"].string_or("").find('>') != std::string::npos) return "";
  const auto is_in = [&](std::initializer_list<std::string_view> packages) {
    return std::ranges::any_of(
        packages, [&](auto package) { return text(module, '.').starts_with(text(package, '.')); });
  };
  if (is_in({"keras.activations", "keras.src.activations", "tf_keras.activations",
             "tf_keras.src.activations"}))
    return name;
  if (is_in({"keras.ops", "keras.src.ops"})) return name == "gelu" ? std::string(tanh_gelu) : name;
  // TensorFlow has no hard_sigmoid of its own, and Keras's backends have two.
  const bool is_known =
      is_in({"tensorflow", "keras.backend", "keras.src.backend", "keras.src.legacy.backend"});
  return is_known && name != "hard_sigmoid" && (name != "gelu" || is_in({"tensorflow"})) ? name
                                                                                         : "";
}

// The input of a layer that keeps integers as they are.
Wire rectified_input(const Call& call) {
  return is_integer(call.moved_input().dtype()) ? call.moved_input() : call.input();
}

Flows activation_layer(Call& call) {
  const std::string name = activation_name(call, call.settings["activation"], "linear");
  const Wire x = name == "linear"                    ? call.moved_input()
                 : name == "relu" || name == "relu6" ? rectified_input(call)
                                                     : call.input();
  return {activated(call, x), call.mask()};
}

Flows relu_layer(Call& call) {
  // tf.keras misspelled `supports_masking` in this layer at first.
  const Wire mask = call.mask_if(call.mask(), [&] {
    return call.dialect().is_standalone() || call.dialect().is_since({2, 5});
  });
  const bool is_leaky = slope_of(call.settings, 0) != 0;
  return {general_relu(is_leaky ? call.input() : rectified_input(call), call.settings), mask};
}

Flows leaky_relu(Call& call) {
  return {activate({Kind::leaky_relu, slope_of(call.settings, 0.3)}, call.input()), call.mask()};
}

Flows elu(Call& call) {
  return {named_activation("elu", call.input(), call.settings, call.dialect()), call.mask()};
}

Flows thresholded_relu(Call& call) {
  const Wire x = call.input();
  return {only_where(x > call.settings.number("theta", 1), x), call.mask()};
}

// A weight for each element of an example, but for the axes that share one.
Wire elementwise_weight(Call& call, const std::string& name, Role role) {
  Shape shape = call.input().shape();
  if (const Json shared = call.settings["shared_axes"]) {
    for (const std::int64_t axis : shared.integers())
      shape = shape.with(axis > 0 ? axis : checked_add(axis, -1), 1);
  }
  const Sizes sizes = shape.part(1, shape.rank()).sizes();
  // Keras 1 does not record the shared axes. Its manual suggests sharing all but the channels.
  std::optional<Sizes> per_channel;
  if (call.generation() == 1 && sizes.size() > 1) {
    const std::size_t channels =
        call.dialect().channels_first.value_or(false) ? 0 : sizes.size() - 1;
    per_channel.emplace(sizes.size(), 1)[channels] = sizes[channels];
  }
  return call.weight(name, sizes, role, per_channel);
}

Flows prelu(Call& call) {
  const Wire slopes = elementwise_weight(call, "alpha", Role::offset);
  return {binary(BinaryFunction::prelu, call.input(), slopes), call.mask()};
}

Flows parametric_softplus(Call& call) {
  const Wire alphas = elementwise_weight(call, "alphas", Role::scale);
  const Wire betas = elementwise_weight(call, "betas", Role::scale);
  return {activate({Kind::softplus}, betas * call.input()) * alphas, call.mask()};
}

Flows srelu(Call& call) {
  const Wire x = call.input();
  const Wire left = elementwise_weight(call, "t_left", Role::offset);
  const Wire left_slope = elementwise_weight(call, "a_left", Role::offset);
  const Wire width = unary(UnaryFunction::abs, elementwise_weight(call, "t_right", Role::scale));
  const Wire right_slope = elementwise_weight(call, "a_right", Role::scale);
  const Wire middle = left + minimum(relu(x - left), width);
  return {middle - left_slope * relu(left - x) + right_slope * relu(x - (left + width)),
          call.mask()};
}

Flows softmax_layer(Call& call) {
  const Json setting = call.settings["axis"];
  const Axes axes = setting ? setting.integers() : Axes{-1};
  // The layer had no `mask` parameter before 2.4.
  const Wire mask = call.mask_if(call.mask_weights(), [&] {
    return call.has_mask_argument() || call.dialect().is_since_tensorflow({2, 4});
  });
  const Wire y = masked_softmax(call.dialect(), call.input(), axes, mask,
                                call.settings.flag("robust_masking", false));
  return {y, call.output_mask()};
}

}  // namespace

Wire penalised(Wire scores, Wire mask) {
  return mask ? scores + (1 - cast(mask, scores.dtype())) * masked_score : scores;
}

Wire blanked(Wire scores, Wire mask) { return select(mask, scores, scores.scalar(masked_score)); }

Wire masked_softmax(const Dialect& dialect, Wire x, const Axes& axes, Wire mask, bool is_robust) {
  if (!mask) return softmax(x, axes);
  // From 3.10 a row that is masked whole gives zeros.
  const bool zeroes = dialect.is_since({3, 10});
  const bool is_boolean = mask.dtype() == DType::boolean;
  if (!is_robust && !(zeroes && (is_boolean || dialect.is_since({3, 13})))) {
    const Wire weights = softmax(penalised(x, mask), axes);
    return zeroes ? weights * cast(mask, x.dtype()) : weights;
  }
  if (!is_boolean) mask = cast(mask, DType::float32) > 0.5;
  const Wire weights = softmax(blanked(x, mask), axes);
  return zeroes ? only_where(mask, weights) : weights;
}

Wire named_activation(std::string_view name, Wire x, Settings& arguments, const Dialect& dialect) {
  const int generation = dialect.generation;
  if (name == "relu") return general_relu(x, arguments);
  if (name == "relu6" && is_integer(x.dtype()))
    return minimum(general_relu(x, arguments), x.scalar(6));
  if (const auto single = single_operator(name, arguments, generation)) return activate(*single, x);
  if (name == "exponential") return unary(UnaryFunction::exp, x);
  if (name == "log_softmax") return emit(ops::Softmax{arguments.integer("axis", -1), true}, {x});
  if (name == "softmax") {
    const Json axes = arguments["axis"];
    return softmax(x, axes ? axes.integers() : Axes{-1});
  }
  return generation == 3 ? keras3_formula(name, x, arguments, dialect) : Wire();
}

Wire activated(Call& call, Wire x) {
  const Json setting = call.settings["activation"];
  if (Layer* layer = call.layer.child("activation")) return call.inner(*layer, x).run().at(0).value;
  Settings defaults;
  const Wire y =
      named_activation(activation_name(call, setting, "linear"), x, defaults, call.dialect());
  if (!y) {
    not_supported("the activation ", setting.is_object() ? setting["config"] : setting,
                  " is not one of Keras's own");
  }
  return y;
}

Activation cell_activation(Call& call, std::string_view key, std::string_view fallback) {
  const Json setting = call.settings[key];
  const std::string name = activation_name(call, setting, setting.exists() ? "linear" : fallback);
  Settings defaults;
  const std::optional<Activation> activation = single_operator(name, defaults, call.generation());
  if (!activation)
    not_supported("the ", key, " ", setting, " is not supported in a recurrent cell");
  return *activation;
}

LayerTable activation_layers() {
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
