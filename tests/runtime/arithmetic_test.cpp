// The steps that compute on integers and bools, that order or accumulate, and the rarer functions.

#include <cmath>
#include <numbers>

#include "compose/math.h"
#include "eval/evaluate.h"
#include "ops/complex.h"
#include "ops/fourier.h"
#include "ops/top_k.h"
#include "trial.h"

namespace netlift::test {
namespace {

constexpr std::array common_dtypes{DType::float32, DType::int32, DType::int64};

Tensor awkward_floats() {
  return floats({16}, {0, -0.0F, 0.5F, -1, 1, 2.5F, -3.5F, 255.9F, 1e-20F, 3e9F, -3e9F, 1e19F,
                       -1e19F, INFINITY, -INFINITY, NAN});
}

Tensor awkward_integers(DType dtype) {
  return integers({10}, {0, 1, -1, 7, -7, 300, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN})
      .cast(dtype);
}

// Unlike `agrees`, this measures each error against its own element, not against the largest.
void expect_each_within_a_millionth(const Trial& trial) {
  const std::vector<Tensor> expected = evaluate(trial.graph, trial.inputs);
  runtime::Engine engine = trial.engine();
  const std::span<const Tensor> actual = engine.run(trial.inputs);
  for (std::size_t output = 0; output < expected.size(); ++output) {
    for (std::int64_t index = 0; index < expected[output].size(); ++index) {
      const float wanted = expected[output].values<float>()[index];
      if (!std::isnormal(wanted)) continue;
      ASSERT_NEAR(actual[output].values<float>()[index], wanted, 1e-6 * std::abs(wanted))
          << "output " << output << ", element " << index;
    }
  }
}

TEST(Chain, ComparesSelectsAndCastsInOnePass) {
  Trial trial;
  const Wire x = trial.input({70, 33});
  const Wire is_kept = (int64(x * 9) > trial.input(counting({33}).cast(DType::int64))) |
                       (x.constant(floats({}, {0})) > x);
  trial.output(is_kept);
  const Wire y = trial.input({70, 33});
  EXPECT_TRUE(trial.runs_on_kernels(exp(select(y <= 0.25, cast(is_kept, DType::float32), y))));
}

TEST(Chain, FusesAMaskWithTheArithmeticAroundIt) {
  Trial trial;
  const Wire x = trial.input({5, 300}) * 2;
  EXPECT_TRUE(trial.runs_on_kernels(select(x > 0, x, exp(x))));
  EXPECT_EQ(trial.steps().size(), 1);
}

TEST(Chain, ComparesAsTheReferenceDoes) {
  for (const Tensor& values :
       {awkward_floats(), awkward_integers(DType::int32), awkward_integers(DType::int64)}) {
    Trial trial;
    const Wire x = trial.input(values);
    const Wire y = unsqueeze(x, {1});
    for (const Wire result : {equal(x, y), ~equal(x, y), x<y, x <= y, x> y, x >= y})
      trial.output(result);
    EXPECT_TRUE(
        trial.runs_on_kernels(select(compare(Relation::not_equal, x, y) & (x < y), x, y), 0));
  }
}

TEST(Chain, CastsAsTheReferenceDoes) {
  constexpr std::array dtypes{DType::float32, DType::float64, DType::int32,
                              DType::int64,   DType::uint8,   DType::boolean};
  for (const DType from : dtypes) {
    Trial trial;
    const Wire x =
        trial.input(is_integer(from) ? awkward_integers(from) : awkward_floats().cast(from));
    for (const DType to : dtypes) trial.output(cast(x, to));
    EXPECT_TRUE(trial.runs_on_kernels(x, 0)) << name_of(from);
  }
}

TEST(Chain, TakesAnyByteButZeroForTrue) {
  Trial trial;
  Tensor bytes(DType::boolean, {3});
  bytes.bytes()[1] = std::byte{2};
  bytes.bytes()[2] = std::byte{1};
  const Wire x = trial.input(bytes);
  trial.output(int32(x & unsqueeze(x, {1})));
  trial.output(reduce(ops::Reduce::Kind::max, x, {0}));
  EXPECT_TRUE(trial.runs_on_kernels(int32(~x), 0));
}

TEST(Chain, WrapsAndRoundsIntegersAsTheReferenceDoes) {
  for (const DType dtype : {DType::int32, DType::int64}) {
    Trial trial;
    const Wire a = trial.input(awkward_integers(dtype));
    const Wire b = trial.input(integers({5, 1}, {1, -1, 2, -3, INT32_MIN}).cast(dtype));
    using enum BinaryFunction;
    for (const BinaryFunction function :
         {add, subtract, multiply, divide, floor_divide, floor_modulo, remainder, minimum, maximum,
          bit_and, bit_or, bit_xor}) {
      trial.output(binary(function, a, b));
    }
    for (const auto function : {UnaryFunction::abs, UnaryFunction::sign, UnaryFunction::square}) {
      trial.output(unary(function, a));
    }
    EXPECT_TRUE(trial.runs_on_kernels(~(-a), 0)) << name_of(dtype);
  }
}

TEST(Chain, RefusesAnIntegerDivisionByZeroOnAnyThread) {
  Trial trial;
  const Wire x = trial.input(counting({100'000}).cast(DType::int32));
  trial.output(x % (x - 99'000));
  EXPECT_REFUSED(trial.engine(3).run(trial.inputs), "an integer is divided by zero");
}

TEST(Chain, KeepsSineAndCosineAccurateNearTheirZerosAndFarOut) {
  Trial trial;
  Tensor quarter_turns(DType::float32, {4000});
  for (int index = 0; index < 4000; ++index) {
    quarter_turns.values<float>()[index] = static_cast<float>(std::numbers::pi / 2 * 21 * index);
  }
  for (const Tensor& values :
       {quarter_turns, trial.random({999}, 7), trial.random({999}, 1e5), awkward_floats()}) {
    const Wire x = trial.input(values);
    trial.output(sin(x));
    trial.output(cos(x));
  }
  EXPECT_TRUE(trial.agrees_with_reference());
  expect_each_within_a_millionth(trial);
}

TEST(Chain, RaisesToAnyPower) {
  Trial trial;
  for (const Tensor& values : {awkward_floats(), trial.random({500}, 30)}) {
    const Wire x = trial.input(values);
    for (const double exponent : {2.0, 3.0, -4.0, 0.5, -0.5, 1.5, -0.75, 0.0, 2.2})
      trial.output(power(x, exponent));
  }
  EXPECT_TRUE(trial.runs_on_kernels(power(trial.input({40}), trial.input({40}))));
  expect_each_within_a_millionth(trial);
}

TEST(Chain, HasEveryFunctionOfFloats) {
  Trial trial;
  const Wire x = trial.input(awkward_floats());
  for (int function = 0; function < static_cast<int>(UnaryFunction::invert); ++function) {
    trial.output(unary(static_cast<UnaryFunction>(function), x));
  }
  const Wire divisors = trial.input(floats({4, 1}, {0.1F, -2, 0, INFINITY}));
  using enum BinaryFunction;
  for (const BinaryFunction function : {floor_divide, floor_modulo, remainder, atan2}) {
    trial.output(binary(function, x, divisors));
  }
  EXPECT_TRUE(trial.runs_on_kernels(x));
  expect_each_within_a_millionth(trial);
}

TEST(Reduce, AgreesOverSeparatedAxesForEachCommonDtype) {
  using enum ops::Reduce::Kind;
  for (const DType dtype : common_dtypes) {
    for (const Axes& axes : {Axes{0, 2}, Axes{1, 3}, Axes{0, 2, 4}, Axes{4}}) {
      Trial trial;
      const Wire x = trial.input(
          trial.random({3, 2, 4, 19, 2}, dtype == DType::float32 ? 2 : 1e9).cast(dtype));
      for (const auto kind : {sum, product, min, max}) trial.output(reduce(kind, x, axes));
      if (dtype == DType::float32) trial.output(reduce(mean, x, axes));
      trial.output(reduce(min, x > -1, axes));
      trial.output(reduce(sum, slice(x, 2, 0, 0), axes));
      EXPECT_TRUE(trial.runs_on_kernels(reduce(max, x > 1, axes))) << text(dtype, axes);
    }
  }
}

TEST(Accumulate, AgreesInEachDirection) {
  using enum ops::Accumulate::Kind;
  for (const DType dtype : common_dtypes) {
    Trial trial;
    Tensor values = trial.random({2, 9, 21}, 3);
    values.values<float>()[50] = NAN;
    const Wire x = trial.input(values.cast(dtype));
    for (const auto kind : {sum, product, min, max}) {
      for (int way = 0; way < 8; ++way) {
        trial.output(emit(ops::Accumulate{kind, 1 + way / 4, way % 2 == 1, way % 4 >= 2}, {x}));
      }
    }
    EXPECT_TRUE(trial.runs_on_kernels(x, 0)) << name_of(dtype);
  }
}

TEST(TopK, OrdersTiesAndNanAsTheReferenceDoes) {
  using enum ops::TopK::Ties;
  for (const DType dtype : common_dtypes) {
    Trial trial;
    Tensor values = trial.random({3, 200, 2}, 6).cast(DType::int32).cast(DType::float32);
    std::ranges::copy(awkward_floats().values<float>(), values.values<float>().begin() + 30);
    values.values<float>()[101] = -NAN;
    const Wire x = trial.input(values.cast(dtype));
    for (const auto ties : {first, as_sort, as_selection, as_unsorted_selection}) {
      for (const std::int64_t count : {1, 3, 50}) {
        for (const bool largest : {true, false}) {
          for (const Wire result : emit_all(ops::TopK{1, largest, ties}, {x, x.integers({count})}))
            trial.output(result);
        }
      }
    }
    EXPECT_TRUE(trial.runs_on_kernels(x, 0)) << name_of(dtype);
  }
}

TEST(TopK, IsSharedAmongThreads) {
  Trial trial;
  const Wire x = trial.input({31, 1000});
  EXPECT_TRUE(trial.runs_on_kernels(emit_all(ops::TopK{}, {x, x.integers({4})})[1], 0));
}

TEST(Fourier, AgreesForEveryKindOfLength) {
  for (const std::int64_t length : {1, 2, 7, 64, 97, 400}) {
    Trial trial;
    const Wire z =
        emit(ops::MakeComplex{}, {trial.input({3, length, 2}), trial.input({length, 1})});
    trial.output(
        emit(ops::Fourier64{1}, {trial.input(trial.random({2, length, 2}).cast(DType::float64))}));
    trial.output(emit(ops::ComplexPart{true}, {emit(ops::Fourier{1, true}, {z})}));
    EXPECT_TRUE(trial.runs_on_kernels(emit(ops::ComplexPart{}, {emit(ops::Fourier{1}, {z})})))
        << length;
  }
}

}  // namespace
}  // namespace netlift::test
