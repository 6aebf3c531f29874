// Functions of vectors, to about 1e-6 of the result. Highway's own lack erf, and give arbitrary
// numbers for NaN and outside a stated range; these follow <cmath> for NaN and the infinities.
#if defined(NETLIFT_KERNELS_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NETLIFT_KERNELS_MATH_INL_H
#undef NETLIFT_KERNELS_MATH_INL_H
#else
#define NETLIFT_KERNELS_MATH_INL_H
#endif

#include <cmath>
#include <numbers>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {

/// The coefficients start with the constant one.
template <class... Rest>
HWY_INLINE Vector polynomial([[maybe_unused]] Vector x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(first);
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, splat(first));
  }
}

/// exp(x) - 1 for |x| up to ln(2) / 2, by its Taylor series.
HWY_INLINE Vector small_expm1(Vector x) {
  const Vector tail =
      polynomial(x, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040);
  return hn::MulAdd(tail, x * x, x);
}

/// exp(x) = 2 * half_power * (1 + fraction). Half the power of two fits a float up to overflow.
struct ExpParts {
  Vector fraction;
  Vector half_power;
};

HWY_INLINE ExpParts exp_parts(Vector x) {
  // At these bounds the result is 0 and infinity.
  x = clip(x, splat(-87.5F), splat(89.0F));
  // Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits with the exponent's bias.
  const Vector rounder = splat(0x1.8p23F + 126);
  const Vector shifted = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), rounder);
  const Vector exponent = shifted - rounder;
  // ln(2) in two parts, of which the first has few enough bits to multiply exactly.
  x = hn::NegMulAdd(exponent, splat(0.693359375F), x);
  x = hn::NegMulAdd(exponent, splat(-2.12194440e-4F), x);
  const auto bits = hn::BitCast(hn::RebindToUnsigned<Floats>(), shifted);
  return {small_expm1(x), hn::BitCast(floats, hn::ShiftLeft<23>(bits))};
}

HWY_INLINE Vector exp(Vector x) {
  const ExpParts parts = exp_parts(x);
  return hn::MulAdd(parts.fraction, splat(2), splat(2)) * parts.half_power;
}

HWY_INLINE Vector expm1(Vector x) {
  const ExpParts parts = exp_parts(x);
  const Vector half = hn::MulAdd(parts.fraction, parts.half_power, parts.half_power - splat(0.5F));
  return half + half;
}

HWY_INLINE Vector log(Vector x) {
  const hn::RebindToSigned<Floats> integers;
  // A denormal has no exponent to read, so it is scaled up first.
  const auto is_denormal = hn::Lt(x, splat(std::numeric_limits<float>::min()));
  const Vector normal = hn::IfThenElse(is_denormal, x * splat(0x1p24F), x);
  // x = 2^exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
  const auto least = hn::BitCast(integers, splat(std::numbers::sqrt2_v<float> / 2));
  const auto offset = hn::BitCast(integers, hn::Abs(normal)) - least;
  const Vector exponent = hn::ConvertTo(floats, hn::ShiftRight<23>(offset)) -
                          hn::IfThenElseZero(is_denormal, splat(24));
  const Vector mantissa = hn::BitCast(floats, hn::And(offset, hn::Set(integers, 0x7FFFFF)) + least);
  // log(m) = 2 atanh((m - 1) / (m + 1))
  const Vector s = (mantissa - splat(1)) / (mantissa + splat(1));
  const Vector series = s * polynomial(s * s, 2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9);
  Vector result = hn::MulAdd(exponent, splat(std::numbers::ln2_v<float>), series);
  result = hn::IfThenElse(hn::Lt(x, splat(infinity)), result, x);
  result = hn::IfThenElse(hn::Eq(x, zeros()), splat(-infinity), result);
  return hn::IfThenElse(hn::Lt(x, zeros()), splat(std::numeric_limits<float>::quiet_NaN()), result);
}

/// sin(x) or cos(x).
template <bool is_cosine>
HWY_INLINE Vector sine_wave(Vector x) {
  const Vector size = hn::Abs(x);
  // Subtracting a multiple of pi is accurate only with a fused multiply-add, and for a moderate x.
  if (!HWY_NATIVE_FMA || !hn::AllTrue(floats, hn::Lt(size, splat(0x1p17F)))) {
    float each[lanes];
    store(x, each);
    for (float& value : each) value = is_cosine ? std::cos(value) : std::sin(value);
    return load(each);
  }
  // The result is sin(rest) for a rest in [-pi/2, pi/2], negated after an odd number of half turns.
  // Adding 1.5 * 2^23 rounds that number to an integer, whose lowest bit then gives the sign.
  const Vector phase = splat(is_cosine ? 0.5F : 0.0F);
  const Vector rounder = splat(0x1.8p23F);
  const Vector shifted = hn::MulAdd(size, splat(std::numbers::inv_pi_v<float>), phase) + rounder;
  const Vector half_turns = shifted - rounder - phase;
  // These three add up to pi, to 72 bits.
  Vector rest = hn::NegMulAdd(half_turns, splat(0x1.921fb6p1F), size);
  rest = hn::NegMulAdd(half_turns, splat(-0x1.777a5cp-24F), rest);
  rest = hn::NegMulAdd(half_turns, splat(-0x1.ee59dap-49F), rest);
  const Vector series = rest * polynomial(rest * rest, 1.0F, -1.0F / 6, 1.0F / 120, -1.0F / 5040,
                                          1.0F / 362880, -1.0F / 39916800, 1.0F / 6227020800.0F);
  const auto bits = hn::BitCast(hn::RebindToUnsigned<Floats>(), shifted);
  const Vector result = hn::Xor(series, hn::BitCast(floats, hn::ShiftLeft<31>(bits)));
  return is_cosine ? result : hn::Xor(result, hn::And(x, splat(-0.0F)));
}

HWY_INLINE Vector tanh(Vector x) {
  // From 10 on, tanh rounds to 1.
  const Vector size = at_most(hn::Abs(x), splat(10));
  const Vector grown = expm1(size + size);
  return hn::CopySignToAbs(grown / (grown + splat(2)), x);
}

/// 2^x for |x| up to 1/2: a minimax fit, to 1e-7.
HWY_INLINE Vector small_exp2(Vector x) {
  return polynomial(x, 1.0F, 0.693146978F, 0.240222421F, 0.0555073374F, 0.00967151281F,
                    0.00132647272F);
}

/// exp(-x) + addend, in fewer steps than `exp`. Below -88.4 it is infinite already.
HWY_INLINE Vector decay_plus(Vector x, Vector addend) {
  x = clip(x, splat(-89.0F), splat(88.0F));
  // exp(-x) = 2^whole * 2^rest, with log2(e) in two parts.
  constexpr float log2e = std::numbers::log2e_v<float>;
  const Vector rounder = splat(0x1.8p23F + 127);
  const Vector shifted = hn::NegMulAdd(x, splat(log2e), rounder);
  Vector rest = rounder - shifted;
  if constexpr (HWY_NATIVE_FMA) {
    rest = hn::NegMulAdd(x, splat(log2e), rest);
    rest = hn::NegMulAdd(x, splat(static_cast<float>(std::numbers::log2e - log2e)), rest);
  } else {
    rest = (rest * splat(0.693359375F) - x - rest * splat(2.12194440e-4F)) * splat(log2e);
  }
  const auto bits = hn::BitCast(hn::RebindToUnsigned<Floats>(), shifted);
  return hn::MulAdd(small_exp2(rest), hn::BitCast(floats, hn::ShiftLeft<23>(bits)), addend);
}

/// exp(-x) for x >= 0, as a softmax needs it. It is 0 from 88 on. The argument is reduced in one
/// step, which adds an error of x * 6e-8 to a result that is exp(-x) of the largest.
HWY_INLINE Vector decay(Vector x) {
  const Vector power = at_most(x, splat(88.0F)) * splat(-std::numbers::log2e_v<float>);
  const Vector rounder = splat(0x1.8p23F + 127);
  const Vector shifted = power + rounder;
  const auto bits = hn::BitCast(hn::RebindToUnsigned<Floats>(), shifted);
  return small_exp2(power - (shifted - rounder)) * hn::BitCast(floats, hn::ShiftLeft<23>(bits));
}

/// x * sigmoid(gate)
HWY_INLINE Vector gated(Vector x, Vector gate) { return x / decay_plus(gate, splat(1)); }

HWY_INLINE Vector sigmoid(Vector x) { return gated(splat(1), x); }

/// erfc(x) for x >= 0, to 1.5e-7: Abramowitz and Stegun, 7.1.26.
HWY_INLINE Vector erfc_of_positive(Vector x) {
  const Vector t = splat(1) / hn::MulAdd(x, splat(0.3275911F), splat(1));
  return t * polynomial(t, 0.254829592F, -0.284496736F, 1.421413741F, -1.453152027F, 1.061405429F) *
         exp(hn::Neg(x * x));
}

HWY_INLINE Vector erf(Vector x) {
  // Near 0, 1 - erfc would cancel, and the Taylor series is short.
  const Vector near =
      x * splat(2 * std::numbers::inv_sqrtpi_v<float>) *
      polynomial(x * x, 1.0F, -1.0F / 3, 1.0F / 10, -1.0F / 42, 1.0F / 216, -1.0F / 1320);
  const Vector far = hn::CopySignToAbs(splat(1) - erfc_of_positive(hn::Abs(x)), x);
  return hn::IfThenElse(hn::Lt(hn::Abs(x), splat(0.5F)), near, far);
}

// The normal distribution's tail is a polynomial to the power -16, as in Abramowitz and Stegun,
// 7.1.28. Theirs is 0.4% off at -4, so this is a minimax fit with one more term.
HWY_INLINE Vector gelu(Vector x) {
  Vector power = polynomial(hn::Abs(x), 1.04427373F, 0.0520763919F, 0.0220664944F, 0.00345309358F,
                            5.13591829e-7F, 7.57081507e-5F, -1.73792648e-6F, 8.29276928e-7F);
  NETLIFT_UNROLL for (int squaring = 0; squaring < 4; ++squaring) power *= power;
  const Vector tail = splat(1) / power;
  return x * hn::IfThenElse(hn::Lt(x, zeros()), tail, splat(1) - tail);
}

// (1 + tanh(y)) / 2 = sigmoid(2 y)
HWY_INLINE Vector gelu_tanh(Vector x) {
  constexpr float scale = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  return gated(x, x * polynomial(x * x, scale, scale * 0.044715F));
}

HWY_INLINE Vector softplus(Vector x) {
  // log(1 + u) = 2 atanh(u / (2 + u)), which does not round a small u away.
  const Vector u = exp(hn::Neg(hn::Abs(x)));
  const Vector s = u / (splat(2) + u);
  const Vector series =
      polynomial(s * s, 2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9, 2.0F / 11, 2.0F / 13);
  return hn::MulAdd(s, series, at_least(x, zeros()));
}

// tanh(log(1 + e)) = n / (n + 2), with n = e (e + 2). From 20 on it rounds to 1.
HWY_INLINE Vector mish(Vector x) {
  const Vector e = exp(at_most(x, splat(20)));
  const Vector n = e * (e + splat(2));
  return x * (n / (n + splat(2)));
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
