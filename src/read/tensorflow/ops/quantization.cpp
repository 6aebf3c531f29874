// Fake quantisation and Dequantize. The arithmetic follows TensorFlow's operation by operation,
// because a difference in the last bit can move a value to the next level.

#include <cmath>
#include <limits>

#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

struct Levels {
  double lowest;
  double highest;
};

Levels levels_of(std::int64_t bits, bool is_signed, bool is_narrow) {
  require(bits >= 2 && bits <= 32, "it has ", bits, " bits but must have between 2 and 32");
  const double count = std::ldexp(1, static_cast<int>(bits));
  const double lowest = is_signed ? -count / 2 : 0;
  return {lowest + (is_narrow ? 1 : 0), lowest + count - 1};
}

// The range is nudged so that zero falls on a level.
Wire read_fake_quant(NodeContext& node) {
  const auto [lowest, highest] =
      levels_of(node.integer("num_bits", 8), false, node.flag("narrow_range"));
  const Wire x = node[0];
  const Wire low = node.size() > 1 ? node[1] : x.scalar(node.number("min", -6));
  const Wire high = node.size() > 1 ? node[2] : x.scalar(node.number("max", 6));
  const Wire step = (high - low) / (highest - lowest);
  const Wire inverse_step = (highest - lowest) / (high - low);
  const Wire zero_level =
      round_half_away(clamp(lowest - low / step, x.scalar(lowest), x.scalar(highest)));
  const Wire first = (lowest - zero_level) * step;
  const Wire shifted = clamp(x, first, (highest - zero_level) * step) - first;
  const Wire level = node.def.op.ends_with("Vars") ? shifted / step : shifted * inverse_step;
  const Wire y = floor(level - floor(-first * inverse_step + 0.5) + 0.5) * step;
  const Wire is_unset = equal(low, 0) & equal(high, 0);
  return is_unset.fact().scalar() == 0 ? y : masked_fill(y, is_unset, 0);
}

// Shapes a bound to broadcast against x. It is per-tensor if `axis` is -1, and otherwise
// per-channel.
Wire per_channel_range(Wire range, Wire x, std::int64_t axis) {
  return axis == -1 ? range : with_trailing_axes(range, rank_of(x) - 1 - static_cast<int>(axis));
}

Wire extreme(Reduction kind, Wire x, std::int64_t axis) {
  Axes others = axis_range(0, rank_of(x));
  std::erase(others, axis);
  return reduce(kind, x, others, true);
}

Wire read_quantize_and_dequantize(NodeContext& node) {
  const bool has_operand = node.def.op.ends_with("V3");
  const bool is_signed = node.flag("signed_input", true);
  const auto [lowest, highest] =
      levels_of(has_operand ? node.constant_integer(3, "bits") : node.integer("num_bits", 8),
                is_signed, node.flag("narrow_range") && is_signed);
  const bool rounds_up = node.choice("round_mode", {"HALF_TO_EVEN", "HALF_UP"}) == 1;
  const bool is_given = node.flag("range_given", has_operand);
  const std::int64_t axis = node.integer("axis", -1);
  Wire x = node[0];
  if (!is_given) node.ignore_operands(1, 3);
  const Wire low =
      is_given ? per_channel_range(node[1], x, axis) : extreme(Reduction::min, x, axis);
  const Wire high =
      is_given ? per_channel_range(node[2], x, axis) : extreme(Reduction::max, x, axis);
  const auto scale_for = [&](double level, Wire bound) {
    return select(bound * level > 0, level / bound, x.scalar(std::numeric_limits<float>::max()));
  };
  const Wire from_low = scale_for(lowest, low);
  const Wire from_high = scale_for(highest, high);
  const Wire is_low_binding = from_low < from_high;
  const Wire step = select(is_low_binding, low / lowest, high / highest);
  if (is_given)
    x = clamp(x, select(is_low_binding, low, step * lowest),
              select(is_low_binding, step * highest, high));
  const Wire level = x * minimum(from_low, from_high);
  return (rounds_up ? floor(level + 0.5) : round(level)) * step;
}

// TensorFlow's graph transforms store 8-bit weights behind this op.
Wire read_dequantize(NodeContext& node) {
  enum Mode : std::uint8_t { min_combined, min_first, scaled };
  const int mode = node.choice("mode", {"MIN_COMBINED", "MIN_FIRST", "SCALED"});
  const DType stored = node[0].dtype();
  require(is_integer(stored), "expected quantised numbers but found ", stored);
  const bool is_narrow = node.flag("narrow_range") && mode == scaled;
  const auto [lowest, highest] =
      levels_of(8 * static_cast<std::int64_t>(size_of(stored)), !is_unsigned(stored), is_narrow);
  const std::int64_t axis = node.integer("axis", -1);
  const Wire x = cast(node[0], DType::float32);
  const Wire low = per_channel_range(node[1], x, axis);
  const Wire high = per_channel_range(node[2], x, axis);
  const Wire step = (high - low) / (highest - lowest);
  Wire y;
  if (mode == scaled) {
    y = x * (is_unsigned(stored) ? high / highest : maximum(low / lowest, high / highest));
  } else if (mode == min_first) {
    y = (x - lowest) * step + select(equal(low, high), low, round_half_away(low / step) * step);
  } else {
    y = (x - lowest) * step + low;
  }
  return cast(y, node.dtype("dtype", DType::float32));
}

}  // namespace

Family quantization_ops() {
  return {
      {"Dequantize", read_dequantize},
      {"FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel",
       read_fake_quant},
      {"QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4",
       read_quantize_and_dequantize},
  };
}

}  // namespace netlift::tensorflow
