#include "backends/cpu/kernels/elementwise.h"

#include <cmath>
#include <limits>

#include "backends/cpu/kernels/denormals.h"
#include "graph/infer.h"
#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/unary.h"
#include "support/instruction_sets.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

using Kind = Activation::Kind;

constexpr float infinity = std::numeric_limits<float>::infinity();
const std::vector<float> special = {0, 1, 0.5F, 88.7F, 88.8F, 1e30F, 3.4e38F, infinity, NAN};

// Every magnitude, the range where activations bend in fine steps, and the special values.
Tensor arguments() {
  std::vector<float> values = special;
  for (int step = -700; step <= 700; ++step) values.push_back(std::pow(1.125F, step));
  for (int step = 1; step < 2000; ++step) values.push_back(step * 0.00613F);
  for (int step = 0; step < 300; ++step) values.push_back(12 + step * 0.317F);
  for (std::size_t index = values.size(); index-- > 0;) values.push_back(-values[index]);
  return floats({std::ssize(values)}, values);
}

// Each element is judged by its own size, down to `floor`.
void expect_close(const Tensor& input, const Tensor& actual, const Tensor& expected, double floor) {
  for (std::int64_t index = 0; index < actual.size(); ++index) {
    const float got = actual.values<float>()[index];
    const float wanted = expected.values<float>()[index];
    const bool is_close =
        std::isfinite(wanted) &&
        std::abs(got - wanted) <= 1e-6 * std::max<double>(std::abs(wanted), floor);
    ASSERT_TRUE(is_close || got == wanted || (std::isnan(got) && std::isnan(wanted)))
        << "at " << input.values<float>()[index] << " got " << got << ", expected " << wanted;
  }
}

template <class Function>
void expect_matches(const Function& function, const Op& reference, double floor) {
  const Tensor x = arguments();
  const Tensor expected = run_op(reference, std::array{x})[0];
  on_each_instruction_set([&] {
    Tensor y = x.clone();
    kernels::apply(function, y.values<float>().data(), y.values<float>().data(), y.size());
    expect_close(x, y, expected, floor);
  });
}

// Results that are nearly denormal may be zero.
constexpr double tiny = 1e-30;

TEST(Elementwise, ActivationsHaveSixCorrectDigits) {
  for (const Activation& activation :
       {Activation{}, Activation::relu(), Activation::relu(6), Activation::selu(),
        Activation{Kind::clip, 2, -1}, Activation{Kind::leaky_relu, 0.2}, Activation{Kind::sigmoid},
        Activation{Kind::tanh}, Activation{Kind::swish}, Activation{Kind::softplus},
        Activation{Kind::softsign}, Activation{Kind::mish}, Activation{Kind::positive_part}}) {
    SCOPED_TRACE(static_cast<int>(activation.kind));
    expect_matches(activation, ops::Activate{activation}, tiny * 100);
  }
}

TEST(Elementwise, ActivationsWhoseTailCancelsHaveSixCorrectDecimals) {
  for (const Activation& activation :
       {Activation{Kind::hard_sigmoid, 0.2, 0.5}, Activation{Kind::hard_swish, 1.0 / 6, 0.5},
        Activation{Kind::gelu}, Activation{Kind::gelu_tanh}}) {
    SCOPED_TRACE(static_cast<int>(activation.kind));
    expect_matches(activation, ops::Activate{activation}, 1);
  }
}

TEST(Elementwise, UnaryFunctionsHaveSixCorrectDigits) {
  int tested = 0;
  for (int number = 0; number <= static_cast<int>(UnaryFunction::invert); ++number) {
    const auto function = static_cast<UnaryFunction>(number);
    if (!kernels::is_vectorized(function)) continue;
    SCOPED_TRACE(number);
    expect_matches(function, ops::Unary{function}, tiny);
    ++tested;
  }
  EXPECT_GE(tested, 10);
}

TEST(Elementwise, BinaryFunctionsTreatNanAndInfinityAsTheReferenceDoes) {
  std::vector<float> left;
  std::vector<float> right;
  for (const float a : special) {
    for (const float b : special) {
      left.insert(left.end(), {a, a, -a, -a});
      right.insert(right.end(), {b, -b, b, -b});
    }
  }
  const std::array operands{floats({std::ssize(left)}, left), floats({std::ssize(left)}, right)};
  int tested = 0;
  for (int number = 0; number <= static_cast<int>(BinaryFunction::shift_right); ++number) {
    const auto function = static_cast<BinaryFunction>(number);
    if (!kernels::is_vectorized(function)) continue;
    SCOPED_TRACE(number);
    const Tensor expected = run_op(ops::Binary{function}, operands)[0];
    on_each_instruction_set([&] {
      Tensor y = operands[0].clone();
      kernels::apply(function, left.data(), right.data(), y.values<float>().data(), y.size());
      expect_close(operands[0], y, expected, tiny);
    });
    ++tested;
  }
  EXPECT_GE(tested, 7);
}

TEST(Elementwise, WritesNothingPastItsSize) {
  on_each_instruction_set([] {
    for (int size = 0; size < 40; ++size) {
      std::vector<float> values(64, -2);
      kernels::apply(UnaryFunction::abs, values.data(), values.data(), size);
      EXPECT_EQ(std::ranges::count(values, 2.0F), size);
    }
  });
}

TEST(FlushDenormals, LastsOnlyWhileItLives) {
  const auto halve = [] {
    volatile float least_normal = std::numeric_limits<float>::min();
    volatile float half = least_normal / 2;
    return half != 0;
  };
  {
    const kernels::FlushDenormals flush;
    EXPECT_FALSE(halve());
  }
  EXPECT_TRUE(halve());
}

}  // namespace
}  // namespace netlift::test
