#include "backends/cpu/kernels/elementwise.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

template <class Function>
HWY_INLINE void map(const float* x, float* output, std::int64_t size, Function function) {
  for_each_vector(size, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    store(function(load(x + at, count)), output + at, count);
  });
}

template <class Function>
HWY_INLINE void map(const float* a, const float* b, float* output, std::int64_t size,
                    Function function) {
  for_each_vector(size, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    store(function(load(a + at, count), load(b + at, count)), output + at, count);
  });
}

HWY_INLINE Vector leaky(Vector x, Vector slope) {
  return hn::IfThenElse(hn::Ge(x, zeros()), x, x * slope);
}

HWY_INLINE Vector elu(Vector x, Vector alpha) {
  return hn::IfThenElse(hn::Gt(x, zeros()), x, alpha * expm1(x));
}

HWY_INLINE Vector ramp(Vector x, Vector slope, Vector offset) {
  return clip(hn::MulAdd(x, slope, offset), zeros(), splat(1));
}

HWY_INLINE Vector raise(Vector x, ConstantPower power) {
  if (power.square_roots > 0) {
    // pow treats -0 and -infinity as positive here, where sqrt would give -0 and NaN.
    x = hn::Abs(hn::Sqrt(hn::IfThenElse(hn::Eq(x, splat(-infinity)), hn::Neg(x), x)));
    if (power.square_roots > 1) x = hn::Sqrt(x);
  }
  if (power.is_reciprocal) x = splat(1) / x;
  Vector result = x;
  for (int factor = 1; factor < power.factors; ++factor) result *= x;
  return result;
}

}  // namespace

// Each case below needs a lambda that is marked with the instruction set. These macros write it.
#define NETLIFT_MAP(result) \
  map(input, output, size, [&](Vector x) NETLIFT_INLINE_LAMBDA { return result; })
#define NETLIFT_MAP_PAIRS(result) \
  map(left, right, output, size, [&](Vector a, Vector b) NETLIFT_INLINE_LAMBDA { return result; })

void apply_activation(const Activation& activation, const float* input, float* output,
                      std::int64_t size) {
  const Vector alpha = splat(static_cast<float>(activation.alpha));
  const Vector beta = splat(static_cast<float>(activation.beta));
  using Kind = Activation::Kind;
  switch (activation.kind) {
    case Kind::identity: return NETLIFT_MAP(x);
    case Kind::clip: return NETLIFT_MAP(clip(x, alpha, beta));
    case Kind::positive_part: return NETLIFT_MAP(positive_part(x));
    case Kind::leaky_relu: return NETLIFT_MAP(leaky(x, alpha));
    case Kind::elu: return NETLIFT_MAP(beta * elu(x, alpha));
    case Kind::sigmoid: return NETLIFT_MAP(sigmoid(x));
    case Kind::tanh: return NETLIFT_MAP(tanh(x));
    case Kind::hard_sigmoid: return NETLIFT_MAP(ramp(x, alpha, beta));
    case Kind::hard_swish: return NETLIFT_MAP(x * ramp(x, alpha, beta));
    case Kind::swish: return NETLIFT_MAP(gated(x, x));
    case Kind::gelu: return NETLIFT_MAP(gelu(x));
    case Kind::gelu_tanh: return NETLIFT_MAP(gelu_tanh(x));
    case Kind::softplus: return NETLIFT_MAP(softplus(x));
    case Kind::softsign: return NETLIFT_MAP(x / (splat(1) + hn::Abs(x)));
    case Kind::mish: return NETLIFT_MAP(mish(x));
  }
}

void apply_power(ConstantPower power, const float* input, float* output, std::int64_t size) {
  NETLIFT_MAP(raise(x, power));
}

// These two return false for a function that has no vector code.

bool apply_unary(UnaryFunction function, const float* input, float* output, std::int64_t size) {
  switch (function) {
    case UnaryFunction::abs: NETLIFT_MAP(hn::Abs(x)); break;
    case UnaryFunction::negate: NETLIFT_MAP(hn::Neg(x)); break;
    case UnaryFunction::floor: NETLIFT_MAP(hn::Floor(x)); break;
    case UnaryFunction::ceil: NETLIFT_MAP(hn::Ceil(x)); break;
    case UnaryFunction::square: NETLIFT_MAP(x * x); break;
    case UnaryFunction::reciprocal: NETLIFT_MAP(splat(1) / x); break;
    case UnaryFunction::sqrt: NETLIFT_MAP(hn::Sqrt(x)); break;
    case UnaryFunction::rsqrt: NETLIFT_MAP(splat(1) / hn::Sqrt(x)); break;
    case UnaryFunction::exp: NETLIFT_MAP(exp(x)); break;
    case UnaryFunction::expm1: NETLIFT_MAP(expm1(x)); break;
    case UnaryFunction::log: NETLIFT_MAP(log(x)); break;
    case UnaryFunction::erf: NETLIFT_MAP(erf(x)); break;
    case UnaryFunction::sin: NETLIFT_MAP(sine_wave<false>(x)); break;
    case UnaryFunction::cos: NETLIFT_MAP(sine_wave<true>(x)); break;
    default: return false;
  }
  return true;
}

bool apply_binary(BinaryFunction function, const float* left, const float* right, float* output,
                  std::int64_t size) {
  switch (function) {
    case BinaryFunction::add: NETLIFT_MAP_PAIRS(a + b); break;
    case BinaryFunction::subtract: NETLIFT_MAP_PAIRS(a - b); break;
    case BinaryFunction::multiply: NETLIFT_MAP_PAIRS(a * b); break;
    case BinaryFunction::divide: NETLIFT_MAP_PAIRS(a / b); break;
    case BinaryFunction::minimum: NETLIFT_MAP_PAIRS(minimum(a, b)); break;
    case BinaryFunction::maximum: NETLIFT_MAP_PAIRS(maximum(a, b)); break;
    case BinaryFunction::prelu: NETLIFT_MAP_PAIRS(leaky(a, b)); break;
    default: return false;
  }
  return true;
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(apply_activation);
HWY_EXPORT(apply_power);
HWY_EXPORT(apply_unary);
HWY_EXPORT(apply_binary);

std::optional<ConstantPower> ConstantPower::of(double exponent) {
  // Each factor adds its rounding errors, and more than four could exceed 1e-6.
  constexpr int most_factors = 4;
  for (const int square_roots : {0, 1, 2}) {
    const double factors = std::ldexp(std::abs(exponent), square_roots);
    if (factors >= 1 && factors <= most_factors && factors == std::floor(factors)) {
      return ConstantPower{square_roots, exponent < 0, static_cast<int>(factors)};
    }
  }
  return std::nullopt;
}

bool is_vectorized(UnaryFunction function) {
  return HWY_DYNAMIC_DISPATCH(apply_unary)(function, nullptr, nullptr, 0);
}

bool is_vectorized(BinaryFunction function) {
  return HWY_DYNAMIC_DISPATCH(apply_binary)(function, nullptr, nullptr, nullptr, 0);
}

void apply(const Activation& activation, const float* x, float* output, std::int64_t size) {
  HWY_DYNAMIC_DISPATCH(apply_activation)(activation, x, output, size);
}

void apply(ConstantPower power, const float* x, float* output, std::int64_t size) {
  HWY_DYNAMIC_DISPATCH(apply_power)(power, x, output, size);
}

void apply(UnaryFunction function, const float* x, float* output, std::int64_t size) {
  HWY_DYNAMIC_DISPATCH(apply_unary)(function, x, output, size);
}

void apply(BinaryFunction function, const float* a, const float* b, float* output,
           std::int64_t size) {
  HWY_DYNAMIC_DISPATCH(apply_binary)(function, a, b, output, size);
}

SplitActivation::SplitActivation(const Activation& activation)
    : low(-std::numeric_limits<float>::infinity()),
      high(-low),
      rest(activation),
      takes_positive_part(activation.kind == Activation::Kind::positive_part) {
  if (takes_positive_part) rest = {};
  if (activation.kind != Activation::Kind::clip) return;
  low = static_cast<float>(activation.alpha);
  high = static_cast<float>(activation.beta);
  rest = {};
}

}  // namespace netlift::kernels
#endif
