// The special functions that a short formula gives to the precision of float64.
#include "ops/special.h"

#include <cmath>
#include <functional>
#include <numbers>

#include "base/fail.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

// From this argument on, the first terms of Stirling's series are exact in float64.
constexpr std::int64_t stirling_start = 16;

// c[0] + c[1] x + c[2] x^2 + ...
Wire polynomial(Wire x, std::initializer_list<double> coefficients) {
  Wire sum;
  for (auto next = std::rbegin(coefficients); next != std::rend(coefficients); ++next)
    sum = sum ? sum * x + *next : x.scalar(*next);
  return sum;
}

// term(x) + term(x + 1) + ... + term(x + stirling_start - 1), which relates a gamma function at x
// to its value where Stirling's series holds.
Wire sum_of_steps(Wire x, const std::function<Wire(Wire)>& term) {
  const Wire steps = cast(arange(x.integers({stirling_start})), x.dtype());
  return sum(term(unsqueeze(x, {-1}) + steps), {-1});
}

// The parts of the reflection formula, which gives lgamma and digamma at x <= 0 from their values
// at 1 - x and a function of pi x.
struct Reflection {
  explicit Reflection(Wire x)
      : applies(x <= 0),
        positive(select(applies, 1 - x, x)),
        angle((x - round(x)) * std::numbers::pi) {}

  Wire applies;
  Wire positive;
  Wire angle;
};

Wire log_gamma_of(Wire x) {
  const Reflection reflection(x);
  const Wire z = reflection.positive + stirling_start;
  const Wire series =
      polynomial(1 / (z * z), {1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188}) / z;
  const Wire y = (z - 0.5) * log(z) - z + std::log(2 * std::numbers::pi) / 2 + series -
                 sum_of_steps(reflection.positive, [](Wire step) { return log(step); });
  const Wire sine = abs(sin(reflection.angle));
  const Wire size = abs(x);
  return select(equal(size, infinity), size,
                select(reflection.applies, log(std::numbers::pi / sine) - y, y));
}

Wire digamma_of(Wire x) {
  const Reflection reflection(x);
  const Wire z = reflection.positive + stirling_start;
  const Wire series =
      polynomial(1 / (z * z), {0, 1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240, 1.0 / 132});
  const Wire y = log(z) - 0.5 / z - series -
                 sum_of_steps(reflection.positive, [](Wire step) { return 1 / step; });
  // The last factor is NaN at the poles, where the angle is 0, and 1 elsewhere.
  const Wire turn = std::numbers::pi / unary(UnaryFunction::tan, reflection.angle) *
                    (reflection.angle / reflection.angle);
  return select(reflection.applies, y - turn, y);
}

// Winitzki's estimate has three digits, and each step of Halley's method triples them.
Wire inverse_erf_of(Wire x) {
  constexpr double a = 0.147;
  const Wire spread = log1p(-(x * x));
  const Wire middle = spread / 2 + 2 / (std::numbers::pi * a);
  const Wire guess = sign(x) * sqrt(abs(sqrt(middle * middle - spread / a) - middle));
  Wire y = guess;
  for (int step = 0; step < 3; ++step) {
    const Wire excess =
        (unary(UnaryFunction::erf, y) - x) * exp(y * y) / (2 * std::numbers::inv_sqrtpi);
    y = y - excess / (1 + y * excess);
  }
  return select(equal(abs(x), 1), guess, y);
}

Wire decompose_special(NodeWriter& node, const ops::Special& op) {
  using enum ops::Special::Function;
  const Wire x = cast(node[0], DType::float64);
  switch (op.function) {
    case log_gamma: return cast(log_gamma_of(x), node[0].dtype());
    case digamma: return cast(digamma_of(x), node[0].dtype());
    case inverse_erf: return cast(inverse_erf_of(x), node[0].dtype());
    default: fail("it has no operator for this special function");
  }
}

}  // namespace

void add_special_decompositions(TranslationTable& table) {
  table.add<ops::Special>(decompose_special);
}

}  // namespace netlift::write
