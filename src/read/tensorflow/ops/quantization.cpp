// Ops that round floats to a few levels. Each step is rounded as in TensorFlow, since the last bit
// can decide a level.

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
Wire fake_quantize(Call& call) {
  const auto [lowest, highest] =
      levels_of(call.integer("num_bits", 8), false, call.flag("narrow_range"));
  const Wire x = call[0];
  const Wire low = call.size() > 1 ? call[1] : x.scalar(call.real("min", -6));
  const Wire high = call.size() > 1 ? call[2] : x.scalar(call.real("max", 6));
  const Wire step = (high - low) / (highest - lowest);
  const Wire density = (highest - lowest) / (high - low);
  const Wire zero_level = rounded(clamp(lowest - low / step, x.scalar(lowest), x.scalar(highest)));
  const Wire first = (lowest - zero_level) * step;
  const Wire shifted = clamp(x, first, (highest - zero_level) * step) - first;
  const Wire level = call.node.op.ends_with("Vars") ? shifted / step : shifted * density;
  const Wire y = floor(level - floor(-first * density + 0.5) + 0.5) * step;
  const Wire is_unset = both(compare(Relation::equal, low, 0), compare(Relation::equal, high, 0));
  return is_unset.fact().scalar() == 0 ? y : select(is_unset, x.scalar(0), y);
}

// One range for the whole tensor, or one for each place along `axis`.
Wire per_place(Wire range, Wire x, std::int64_t axis) {
  return axis == -1 ? range : with_trailing_axes(range, rank_of(x) - 1 - static_cast<int>(axis));
}

Wire extreme(Reduction kind, Wire x, std::int64_t axis) {
  Axes others = axis_range(0, rank_of(x));
  std::erase(others, axis);
  return reduce(kind, x, others, true);
}

Wire quantize_and_dequantize(Call& call) {
  const bool has_operand = call.node.op.ends_with("V3");
  const bool is_signed = call.flag("signed_input", true);
  const auto [lowest, highest] =
      levels_of(has_operand ? call.known_number(3, "bits") : call.integer("num_bits", 8), is_signed,
                call.flag("narrow_range") && is_signed);
  const bool rounds_up = call.choice("round_mode", {"HALF_TO_EVEN", "HALF_UP"}) == 1;
  const bool is_given = call.flag("range_given", has_operand);
  const std::int64_t axis = call.integer("axis", -1);
  Wire x = call[0];
  if (!is_given) call.ignore_operands(1, 3);
  const Wire low = is_given ? per_place(call[1], x, axis) : extreme(Reduction::min, x, axis);
  const Wire high = is_given ? per_place(call[2], x, axis) : extreme(Reduction::max, x, axis);
  const auto density_for = [&](double level, Wire bound) {
    return select(compare(Relation::greater, bound * level, 0), level / bound,
                  x.scalar(std::numeric_limits<float>::max()));
  };
  const Wire from_low = density_for(lowest, low);
  const Wire from_high = density_for(highest, high);
  const Wire low_rules = compare(Relation::less, from_low, from_high);
  const Wire step = select(low_rules, low / lowest, high / highest);
  if (is_given)
    x = clamp(x, select(low_rules, low, step * lowest), select(low_rules, step * highest, high));
  const Wire level = x * minimum(from_low, from_high);
  return (rounds_up ? floor(level + 0.5) : unary(UnaryFunction::round, level)) * step;
}

// How TensorFlow's graph tools store weights in 8 bits.
Wire dequantize(Call& call) {
  enum Mode : std::uint8_t { min_combined, min_first, scaled };
  const int mode = call.choice("mode", {"MIN_COMBINED", "MIN_FIRST", "SCALED"});
  const DType stored = call[0].dtype();
  require(is_integer(stored), "expected quantised numbers but found ", stored);
  const bool is_narrow = call.flag("narrow_range") && mode == scaled;
  const auto [lowest, highest] =
      levels_of(8 * static_cast<std::int64_t>(size_of(stored)), !is_unsigned(stored), is_narrow);
  const std::int64_t axis = call.integer("axis", -1);
  const Wire x = cast(call[0], DType::float32);
  const Wire low = per_place(call[1], x, axis);
  const Wire high = per_place(call[2], x, axis);
  const Wire step = (high - low) / (highest - lowest);
  Wire y;
  if (mode == scaled) {
    y = x * (is_unsigned(stored) ? high / highest : maximum(low / lowest, high / highest));
  } else if (mode == min_first) {
    y = (x - lowest) * step +
        select(compare(Relation::equal, low, high), low, rounded(low / step) * step);
  } else {
    y = (x - lowest) * step + low;
  }
  return cast(y, call.dtype("dtype", DType::float32));
}

}  // namespace

Table quantization_ops() {
  return {
      {"Dequantize", dequantize},
      {"FakeQuantWithMinMaxArgs", fake_quantize},
      {"FakeQuantWithMinMaxVars", fake_quantize},
      {"FakeQuantWithMinMaxVarsPerChannel", fake_quantize},
      {"QuantizeAndDequantizeV2", quantize_and_dequantize},
      {"QuantizeAndDequantizeV3", quantize_and_dequantize},
      {"QuantizeAndDequantizeV4", quantize_and_dequantize},
  };
}

}  // namespace netlift::tensorflow
