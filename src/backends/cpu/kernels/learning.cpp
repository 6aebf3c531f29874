#include "backends/cpu/kernels/learning.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/learning.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector squared(Vector x) { return x * x; }

HWY_INLINE Vector sigmoid_slope(Vector x) {
  const Vector small = sigmoid(hn::Neg(hn::Abs(x)));
  return small * (splat(1) - small);
}

HWY_INLINE Vector gelu_slope(Vector x) {
  constexpr float root_half = std::numbers::sqrt2_v<float> / 2;
  const Vector density =
      splat(root_half * std::numbers::inv_sqrtpi_v<float>) * exp(x * x * splat(-0.5F));
  return hn::MulAdd(x, density, hn::MulAdd(erf(x * splat(root_half)), splat(0.5F), splat(0.5F)));
}

}  // namespace

// Each loop below needs a lambda that is marked with the instruction set. These macros write it.
#define NETLIFT_EACH_VECTOR [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA
#define NETLIFT_SLOPE(slope)                                               \
  for_each_vector(                                                         \
      size, NETLIFT_EACH_VECTOR {                                          \
        const Vector x = load(input + at, count);                          \
        store(load(gradient + at, count) * (slope), gradient + at, count); \
      })

void apply_slope(const Activation& activation, const float* input, float* gradient,
                 std::int64_t size) {
  const Vector alpha = splat(static_cast<float>(activation.alpha));
  const Vector beta = splat(static_cast<float>(activation.beta));
  const Vector one = splat(1);
  using Kind = Activation::Kind;
  switch (activation.kind) {
    case Kind::clip:
      return NETLIFT_SLOPE(hn::IfThenElseZero(hn::And(hn::Gt(x, alpha), hn::Lt(x, beta)), one));
    case Kind::leaky_relu: return NETLIFT_SLOPE(hn::IfThenElse(hn::Gt(x, zeros()), one, alpha));
    case Kind::elu:
      return NETLIFT_SLOPE(beta * hn::IfThenElse(hn::Gt(x, zeros()), one, alpha * exp(x)));
    case Kind::sigmoid: return NETLIFT_SLOPE(sigmoid_slope(x));
    case Kind::tanh: return NETLIFT_SLOPE(splat(4) * sigmoid_slope(x + x));
    case Kind::swish: return NETLIFT_SLOPE(hn::MulAdd(x, sigmoid_slope(x), sigmoid(x)));
    case Kind::gelu: return NETLIFT_SLOPE(gelu_slope(x));
    case Kind::softplus: return NETLIFT_SLOPE(sigmoid(x));
    case Kind::softsign: return NETLIFT_SLOPE(one / squared(one + hn::Abs(x)));
    default: return;
  }
}

float sum_penalty(const Regularization& regularization, const float* values, std::int64_t size) {
  const Vector l1 = splat(regularization.l1);
  const Vector l2 = splat(regularization.l2);
  Vector sum = zeros();
  for_each_vector(
      size, NETLIFT_EACH_VECTOR {
        const Vector magnitude = hn::Abs(load(values + at, count));
        sum += magnitude * hn::MulAdd(magnitude, l2, l1);
      });
  return sum_of_lanes(sum);
}

void regularize_gradient(const Regularization& regularization, const float* values, float* gradient,
                         std::int64_t size) {
  const Vector low = splat(regularization.low);
  const Vector high = splat(regularization.high);
  const Vector l1 = splat(regularization.l1);
  const Vector twice_l2 = splat(2 * regularization.l2);
  for_each_vector(
      size, NETLIFT_EACH_VECTOR {
        const Vector w = load(values + at, count);
        const Vector of_data =
            hn::IfThenZeroElse(hn::Or(hn::Lt(w, low), hn::Gt(w, high)), load(gradient + at, count));
        const Vector of_l1 = hn::IfThenZeroElse(hn::Eq(w, zeros()), hn::CopySignToAbs(l1, w));
        store(of_data + hn::MulAdd(w, twice_l2, of_l1), gradient + at, count);
      });
}

template <Update::Rule rule>
void update_by(const Update& update, const float* gradient, float* values, float* first,
               float* second, std::int64_t size) {
  using Rule = Update::Rule;
  const Vector rate = splat(update.rate);
  const Vector momentum = splat(update.momentum);
  const Vector epsilon = splat(update.epsilon);
  const Vector mean_weight = splat(update.mean_weight);
  const Vector square_weight = splat(update.square_weight);
  for_each_vector(
      size, NETLIFT_EACH_VECTOR {
        const Vector g = load(gradient + at, count);
        Vector descent = rate * g;
        if constexpr (rule == Rule::momentum || rule == Rule::nesterov) {
          const Vector velocity = hn::MulAdd(load(first + at, count), momentum, descent);
          store(velocity, first + at, count);
          descent = rule == Rule::nesterov ? hn::MulAdd(velocity, momentum, descent) : velocity;
        } else if constexpr (rule == Rule::adagrad) {
          const Vector sum = hn::MulAdd(g, g, load(first + at, count));
          store(sum, first + at, count);
          descent = descent / hn::Sqrt(sum + epsilon);
        } else if constexpr (rule == Rule::adam) {
          Vector mean = load(first + at, count);
          Vector square = load(second + at, count);
          mean = hn::MulAdd(g - mean, mean_weight, mean);
          square = hn::MulAdd(g * g - square, square_weight, square);
          store(mean, first + at, count);
          store(square, second + at, count);
          descent = rate * mean / (hn::Sqrt(square) + epsilon);
        }
        store(load(values + at, count) - descent, values + at, count);
      });
}

void apply_update(const Update& update, const float* gradient, float* values, float* first,
                  float* second, std::int64_t size) {
  using Rule = Update::Rule;
  constexpr decltype(&apply_update) by_rule[]{update_by<Rule::descent>, update_by<Rule::momentum>,
                                              update_by<Rule::nesterov>, update_by<Rule::adagrad>,
                                              update_by<Rule::adam>};
  by_rule[static_cast<int>(update.rule)](update, gradient, values, first, second, size);
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(apply_slope);
HWY_EXPORT(sum_penalty);
HWY_EXPORT(regularize_gradient);
HWY_EXPORT(apply_update);

void scale_by_slope(const Activation& activation, const float* x, float* gradient,
                    std::int64_t size) {
  HWY_DYNAMIC_DISPATCH(apply_slope)(activation, x, gradient, size);
}

float penalty(const Regularization& regularization, const float* values, std::int64_t size) {
  return HWY_DYNAMIC_DISPATCH(sum_penalty)(regularization, values, size);
}

void regularize(const Regularization& regularization, const float* values, float* gradient,
                std::int64_t size) {
  HWY_DYNAMIC_DISPATCH(regularize_gradient)(regularization, values, gradient, size);
}

void apply(const Update& update, const float* gradient, float* values, float* first, float* second,
           std::int64_t size) {
  HWY_DYNAMIC_DISPATCH(apply_update)(update, gradient, values, first, second, size);
}

}  // namespace netlift::kernels
#endif
