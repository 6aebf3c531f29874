#include "compose/channels.h"
#include "compose/split.h"
#include "ops/softmax.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

using enum Activation::Kind;

template <Activation::Kind kind>
Wire activation_op(OpReader& op) {
  return activate({kind}, op.any_rank_input());
}

Wire relu6(OpReader& op) {
  return activate(Activation::relu(op.number("threshold", 6)), op.any_rank_input());
}

Wire hardtanh(OpReader& op) {
  return activate({clip, op.number("t_min", 0), op.number("t_max", 24)}, op.any_rank_input());
}

Wire leaky(OpReader& op) {
  return activate({leaky_relu, op.number("alpha negative_slope", 0.02)}, op.any_rank_input());
}

Wire scaled_elu(OpReader& op) {
  const Activation usual = Activation::selu();
  return activate({elu, op.number("alpha", usual.alpha), op.number("scale", usual.beta)},
                  op.any_rank_input());
}

Wire celu(OpReader& op) {
  const double alpha = op.number("alpha", 1);
  const Wire x = op.any_rank_input();
  return select(x > 0, x, alpha * unary(UnaryFunction::expm1, x / alpha));
}

Wire hardsigmoid(OpReader& op) {
  return activate({hard_sigmoid, op.number("slope", 0.2), op.number("offset", 0.5)},
                  op.any_rank_input());
}

Wire hardswish(OpReader& op) {
  const double threshold = op.number("threshold", 6);
  const double scale = op.number("scale", 6);
  const double offset = op.number("offset", 3);
  const Wire x = op.any_rank_input();
  if (threshold == scale && scale > 0) return activate({hard_swish, 1 / scale, offset / scale}, x);
  return x * activate(Activation::relu(threshold), x + offset) / scale;
}

Wire scaled_swish(OpReader& op) {
  const double beta = op.number("beta", 1);
  const Wire x = op.any_rank_input();
  return beta == 1 ? activate({swish}, x) : x * activate({sigmoid}, x * beta);
}

// Above the threshold Paddle returns x itself. From 20 on, softplus(x) rounds to x in float32
// anyway.
Wire softplus_below(Wire x, double threshold) {
  const Wire y = activate({softplus}, x);
  return threshold >= 20 ? y : select(x > threshold, x, y);
}

Wire scaled_softplus(OpReader& op) {
  const double beta = op.number("beta", 1);
  return softplus_below(op.any_rank_input() * beta, op.number("threshold", 20)) / beta;
}

Wire bounded_mish(OpReader& op) {
  const double threshold = op.number("threshold lambda", 20);
  const Wire x = op.any_rank_input();
  return threshold >= 20 ? activate({mish}, x)
                         : x * activate({Activation::Kind::tanh}, softplus_below(x, threshold));
}

// Paddle multiplies by the mask and does not select, so a masked infinity gives NaN.
Wire times_mask(Wire mask, Wire x) { return cast(mask, x.dtype()) * x; }

Wire softshrink(OpReader& op) {
  const double limit = op.number("lambda threshold", 0.5);
  const Wire x = op.any_rank_input();
  return times_mask(x > limit, x - limit) + times_mask(x < -limit, x + limit);
}

Wire hardshrink(OpReader& op) {
  const Wire x = op.any_rank_input();
  const double limit = op.number("threshold", 0.5);
  // Paddle 3.3 keeps the limit itself, and Paddle 2 does not.
  return only_where(~(op.is_from_json() ? magnitude(x) < limit : magnitude(x) <= limit), x);
}

Wire thresholded_relu(OpReader& op) {
  const Wire x = op.any_rank_input();
  const double limit = op.number("threshold", 1);
  return times_mask(x > limit, x) + times_mask(x <= limit, x.scalar(op.number("value", 0)));
}

Wire stanh(OpReader& op) {
  const Wire inner = op.any_rank_input() * op.number("scale_a", 0.67);
  return activate({Activation::Kind::tanh}, inner) * op.number("scale_b", 1.7159);
}

Wire prelu(OpReader& op) {
  const Wire x = op.input();
  const std::string mode = op.string("mode", "all");
  const bool is_channels_last = op.layout(x.rank()).is_channels_last;
  Wire slope = op.input("Alpha");
  if (mode == "all") {
    slope = reshape(slope, {});
  } else if (mode == "channel") {
    slope = per_channel(slope, x, is_channels_last);
  } else {
    require(mode == "element", "the mode \"", mode, "\" is not supported");
    slope = reshape(slope, {sizes_of(x, 1, x.rank())});
  }
  return binary(BinaryFunction::prelu, x, slope);
}

template <bool is_log>
Wire softmax(OpReader& op) {
  op.ignore("data_format");
  const std::int64_t axis = op.integer("axis", -1);
  Wire x = op.any_rank_input();
  if (x.shape() == Shape{}) return x * 0 + (is_log ? 0 : 1);
  // The floor costs two more passes over x, so it is left out where it cannot change an output.
  if (is_log || op.scope().is_error_sensitive(op.operation())) x = with_softmax_floor(x, axis);
  return emit(ops::Softmax{axis, is_log}, {x});
}

Wire dropout(OpReader& op) {
  op.variables("Seed");
  op.ignore("seed fix_seed");
  const Wire x = op.any_rank_input();
  const Wire rate = op.scalar("dropout_prob p", x.dtype(), 0.5);
  if (rate.fact().scalar() != 0) op.require_inference();
  const bool scales_in_training =
      op.choice("dropout_implementation mode", {"downgrade_in_infer", "upscale_in_train"}) == 1;
  return scales_in_training ? x : x * (1.0 - rate);
}

Wire randomized_relu(OpReader& op) {
  op.require_inference();
  const double slope = (op.number("lower", 1.0 / 8) + op.number("upper", 1.0 / 3)) / 2;
  return activate({leaky_relu, slope}, op.any_rank_input());
}

// Without a second operand, the gate and the value are the two halves of the last axis.
Wire swiglu(OpReader& op) {
  const Wire other = op.optional_input("Y");
  const std::vector<Wire> parts =
      other ? std::vector{op.input(), other} : split_evenly(op.input(), -1, 2);
  return activate({swish}, parts[0]) * parts[1];
}

Wire maxout(OpReader& op) {
  const Wire x = op.input();
  const int axis = resolve_axis(op.integer("axis", 1), x.rank());
  const Wire size = op.required_sizes("groups");
  const Wire runs = reshape(
      x, {sizes_of(x, 0, axis), size_of(x, axis) / size, size, sizes_of(x, axis + 1, x.rank())});
  // Paddle keeps the running maximum only if it is greater than the next channel. That comparison
  // is false for NaN, so a NaN reaches the result only from the last channel.
  Wire largest = pick(runs, axis + 1, 0);
  const std::optional<double> count = size.fact().scalar();
  require(count.has_value(), "groups must be one constant");
  for (std::int64_t index = 1; static_cast<double>(index) < *count; ++index) {
    const Wire next = pick(runs, axis + 1, index);
    largest = select(largest > next, largest, next);
  }
  return largest;
}

}  // namespace

OpFamily activation_ops() {
  return {
      {"relu", activation_op<positive_part>},
      {"relu6", relu6},
      {"brelu hardtanh", hardtanh},
      {"leaky_relu", leaky},
      {"prelu", prelu, "X Alpha"},
      {"elu",
       [](OpReader& op) {
         return activate({elu, op.number("alpha", 1), 1}, op.any_rank_input());
       }},
      {"selu", scaled_elu},
      {"celu", celu},
      {"gelu",
       [](OpReader& op) {
         return activate({op.flag("approximate") ? gelu_tanh : gelu}, op.any_rank_input());
       }},
      {"sigmoid", activation_op<sigmoid>},
      {"logsigmoid", [](OpReader& op) { return -activate({softplus}, -op.any_rank_input()); }},
      {"hard_sigmoid hardsigmoid", hardsigmoid},
      {"swish silu", scaled_swish},
      {"hard_swish hardswish", hardswish},
      {"mish", bounded_mish},
      {"tanh", activation_op<Activation::Kind::tanh>},
      {"stanh", stanh},
      {"tanh_shrink",
       [](OpReader& op) {
         return op.any_rank_input() - activation_op<Activation::Kind::tanh>(op);
       }},
      {"softplus", scaled_softplus},
      {"softsign", activation_op<softsign>},
      {"softshrink", softshrink},
      {"hard_shrink hardshrink", hardshrink},
      {"thresholded_relu", thresholded_relu},
      {"rrelu", randomized_relu},
      {"swiglu", swiglu, "X Y"},
      {"maxout", maxout},
      {"softmax", softmax<false>},
      {"log_softmax", softmax<true>},
      {"dropout", dropout, "X Seed p"},
  };
}

}  // namespace netlift::paddle
