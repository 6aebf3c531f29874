// Arithmetic on the elements of two tensors, which broadcast.

#include <cmath>
#include <numbers>

#include "compose/bits.h"
#include "compose/special.h"
#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

using Binary = BinaryFunction;
using PairFormula = std::function<Wire(Wire a, Wire b)>;

FunctionBuilder of_pair(const PairFormula& formula,
                        ScalarPromotion scalars = ScalarPromotion::weak) {
  return [=](Arguments& in) {
    const auto [a, b] = in.pair(scalars);
    return formula(a, b);
  };
}

FunctionBuilder of_pair(Binary function, ScalarPromotion scalars = ScalarPromotion::weak) {
  return of_pair([=](Wire a, Wire b) { return binary(function, a, b); }, scalars);
}

FunctionBuilder of_float_pair(const PairFormula& formula) {
  return [=](Arguments& in) {
    const auto [a, b] = in.float_pair(ScalarPromotion::strong);
    return formula(a, b);
  };
}

FunctionBuilder special_of_pair(ops::Special::Function function) {
  return of_float_pair([=](Wire a, Wire b) { return special(function, {a, b}); });
}

KerasTensors add_function(Arguments& in) {
  const auto [a, b] = in.pair(ScalarPromotion::weak);
  return keras_add(in.call.dialect(), a, b);
}

// TensorFlow divides integers of 32 bits or more as float64.
FunctionBuilder division(bool zero_gives_zero) {
  return [=](Arguments& in) {
    auto [a, b] = in.pair(ScalarPromotion::weak);
    if (is_integer(a.dtype()) || a.dtype() == DType::boolean) {
      const bool is_wide = !in.is_keras() && size_of(a.dtype()) >= 4;
      a = is_wide ? cast(a, DType::float64) : in.floats(a);
      b = cast(b, a.dtype());
    }
    return zero_gives_zero ? only_where(to_bool(b), a / b) : a / b;
  };
}

// TensorFlow floors the rounded quotient, so 1 // 0.1 is 10. From 3.16 Keras subtracts the
// remainder first, as NumPy does, and gets 9.
KerasTensors floor_divide(Arguments& in) {
  const auto [a, b] = in.pair(ScalarPromotion::weak);
  const Wire floored = binary(Binary::floor_divide, a, b);
  if (!in.is_keras() || !is_float(a.dtype())) return floored;
  const Wire rest = binary(Binary::remainder, a, b);
  const Wire is_negative = to_bool(rest) & binary(Binary::bit_xor, rest < 0, b < 0);
  const Wire exact = round((a - rest) / b - cast(is_negative, a.dtype()));
  return in.changed_in({3, 16}, floored, select(equal(b, 0), a / b, exact));
}

PairFormula ignoring_nan(Binary extreme) {
  return [=](Wire a, Wire b) {
    return select(is_nan(a), b, select(is_nan(b), a, binary(extreme, a, b)));
  };
}

// log(base^a + base^b) in that base, whose natural logarithm is `scale`.
PairFormula log_add(double scale) {
  return [=](Wire a, Wire b) {
    const Wire gap = abs(a - b);
    const Wire rest = log1p(exp(gap * -scale)) / scale;
    return select(is_nan(gap), a + b, maximum(a, b) + rest);
  };
}

KerasTensors heaviside(Arguments& in) {
  auto [x, at_zero] = in.pair(ScalarPromotion::strong);
  x = x.dtype() == DType::int64 ? cast(x, DType::float64) : in.floats(x);
  const Wire step = select((x < 0) | (x > 0), cast(x > 0, x.dtype()), cast(at_zero, x.dtype()));
  return in.changed_in({3, 16}, step, select(is_nan(x), x, step));
}

KerasTensors hypot_function(Arguments& in) {
  const auto [a, b] = in.pair(ScalarPromotion::strong);
  const Wire floats = a.dtype() == DType::int64 ? cast(a, DType::float64) : in.floats(a);
  const Wire other = cast(b, floats.dtype());
  const Wire length = hypotenuse(floats, other);
  return in.changed_in({3, 16}, masked_fill(length, ~(is_finite(floats) | is_finite(other)), NAN),
                       length);
}

KerasTensors ldexp_function(Arguments& in) {
  const Wire x = in.floats();
  const Wire scaled = x * power(x.scalar(2), in.tensor(in.second(), x.dtype()));
  return select(equal(x, 0) | ~is_finite(x), x, scaled);
}

// The step to the next float is taken in the framework's dtype, which may have only 16 bits.
KerasTensors next_float(Arguments& in) {
  const auto [from, to] = in.float_pair(ScalarPromotion::strong);
  const DType dtype = from.dtype() == DType::float32
                          ? in.half_result_dtype().value_or(DType::float32)
                          : from.dtype();
  // Before 3.16 Keras took the step in float64, and lost it when it cast the result back.
  const DType stepped = in.is_keras_before({3, 16}) ? DType::float64 : dtype;
  return cast(next_after(cast(from, stepped), cast(to, stepped)), dtype);
}

// Euclid's algorithm, unrolled. Its worst case, on Fibonacci numbers, takes under 1.5 rounds for
// each bit.
Wire gcd(Wire a, Wire b) {
  require(is_integer(a.dtype()), "it takes integers but has ", a.dtype());
  a = abs(a);
  b = abs(b);
  for (std::size_t rounds = 12 * size_of(a.dtype()) + 1; rounds > 0; --rounds) {
    const Wire is_done = equal(b, 0);
    const Wire rest = a % masked_fill(b, is_done, 1);
    a = select(is_done, a, b);
    b = rest;
  }
  return a;
}

Wire lcm(Wire a, Wire b) {
  const Wire divisor = gcd(a, b);
  return abs(a) * (abs(b) / masked_fill(divisor, equal(divisor, 0), 1));
}

KerasTensors add_all(Arguments& in) {
  return combine(Binary::add, in.promoted(in.list(), ScalarPromotion::weak));
}

KerasTensors bias_add(Arguments& in) {
  const Wire x = in.x();
  const Wire bias = in.tensor(in.get(1, "bias"), x.dtype());
  return x + (in.is_channels_first() ? along(bias, 1, x.rank()) : bias);
}

KerasTensors clip(Arguments& in) {
  const Json low = in.get(1, "x_min clip_value_min");
  const Json high = in.get(2, "x_max clip_value_max");
  Wire x = in.x();
  if (x.dtype() == DType::boolean) x = int32(x);
  if (is_float(x.dtype()) && low.is_number() && high.is_number() && low.number() <= high.number()) {
    return clamp(x, low.number(), high.number());
  }
  const auto bound = [&](Json given) {
    require(is_float(x.dtype()) || !is_float(in.dtype_of(given)) ||
                given.number() == static_cast<double>(given.integer()),
            "integers cannot be clipped to ", given);
    return in.tensor(given, x.dtype());
  };
  if (high) x = minimum(x, bound(high));
  return low ? maximum(x, bound(low)) : x;
}

KerasTensors scalar_multiple(Arguments& in) {
  const Wire x = in.tensor(in.settings["x"]);
  return in.tensor(in.get(0), x.dtype()) * x;
}

}  // namespace

FunctionEntries binary_functions() {
  using enum ScalarPromotion;
  return {
      {"Add tf.add op.Add op.AddV2", add_function},
      {"tf.add_n op.AddN", add_all},
      {"tf.bias_add op.BiasAdd", bias_add},
      {"Subtract tf.subtract op.Sub", of_pair(Binary::subtract)},
      {"Multiply tf.multiply op.Mul", of_pair(Binary::multiply)},
      {"tf.scalar_mul", scalar_multiple},
      {"tf.multiply_no_nan op.MulNoNan",
       of_pair([](Wire a, Wire b) { return only_where(to_bool(b), a * b); })},
      {"Divide TrueDivide tf.divide tf.truediv tf.realdiv op.RealDiv", division(false)},
      {"DivideNoNan tf.divide_no_nan tf.div_no_nan op.DivNoNan", division(true)},
      {"tf.xdivy", of_pair([](Wire a, Wire b) { return only_where(to_bool(a), a / b); })},
      {"tf.xlogy", of_pair([](Wire a, Wire b) { return only_where(to_bool(a), a * log(b)); })},
      {"tf.xlog1py", of_pair([](Wire a, Wire b) { return only_where(to_bool(a), a * log1p(b)); })},
      {"FloorDivide tf.floordiv tf.floor_div op.FloorDiv", floor_divide},
      {"tf.truncatediv", of_pair([](Wire a, Wire b) { return trunc(a / b); })},
      {"Mod tf.mod tf.floormod op.FloorMod", of_pair(Binary::floor_modulo, strong)},
      {"Fmod tf.truncatemod op.Mod", of_pair(Binary::remainder, strong)},
      {"Power tf.pow op.Pow", of_pair(Binary::power)},
      {"FloatPower", of_float_pair([](Wire a, Wire b) { return power(a, b); })},
      {"Minimum tf.minimum op.Minimum", of_pair(Binary::minimum)},
      {"Maximum tf.maximum op.Maximum", of_pair(Binary::maximum)},
      {"Fmin", of_pair(ignoring_nan(Binary::minimum))},
      {"Fmax", of_pair(ignoring_nan(Binary::maximum))},
      {"BitwiseAnd tf.bitwise.bitwise_and", of_pair(Binary::bit_and, strong)},
      {"BitwiseOr tf.bitwise.bitwise_or", of_pair(Binary::bit_or, strong)},
      {"BitwiseXor tf.bitwise.bitwise_xor", of_pair(Binary::bit_xor, strong)},
      {"Clip tf.clip_by_value op.ClipByValue", clip},
      {"tf.squared_difference op.SquaredDifference",
       of_pair([](Wire a, Wire b) { return square(a - b); })},
      {"Arctan2 tf.atan2 op.Atan2",
       of_float_pair([](Wire a, Wire b) { return binary(Binary::atan2, a, b); })},
      {"Hypot", hypot_function},
      {"Heaviside", heaviside},
      {"Copysign",
       of_float_pair([](Wire a, Wire b) { return select(sign_bit(b), -abs(a), abs(a)); })},
      {"Logaddexp", of_float_pair(log_add(1))},
      {"Logaddexp2", of_float_pair(log_add(std::numbers::ln2))},
      {"Ldexp", ldexp_function},
      {"Nextafter tf.nextafter", next_float},
      {"Gcd", of_pair(gcd, strong)},
      {"Lcm", of_pair(lcm, strong)},
      {"Gammainc tf.igamma", special_of_pair(ops::Special::Function::lower_gamma)},
      {"tf.igammac", special_of_pair(ops::Special::Function::upper_gamma)},
  };
}

}  // namespace netlift::keras::functions
