#include <cmath>

#include "ops/binary.h"
#include "ops/compare.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/matmul.h"
#include "ops/pool.h"
#include "ops/range.h"
#include "ops/reduce.h"
#include "ops/run.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "ops/unary.h"
#include "tensor/elements.h"
#include "tensor/random.h"

// Edge cases whose answers follow from the definitions. The fixtures check whole layers against the
// frameworks.

namespace netlift::test {
namespace {

using enum BinaryFunction;

TEST(Binary, IntegerDivisionsDifferInHowTheyRound) {
  const std::vector operands{integers({4}, {7, -7, 7, INT64_MIN}), integers({4}, {2, 2, -2, -1})};
  EXPECT_TRUE(agrees(run(ops::Binary{divide}, operands), integers({4}, {3, -3, -3, INT64_MIN})));
  EXPECT_TRUE(
      agrees(run(ops::Binary{floor_divide}, operands), integers({4}, {3, -4, -4, INT64_MIN})));
  EXPECT_TRUE(agrees(run(ops::Binary{floor_modulo}, operands), integers({4}, {1, 1, -1, 0})));
  EXPECT_TRUE(agrees(run(ops::Binary{remainder}, operands), integers({4}, {1, -1, 1, 0})));
  EXPECT_REFUSED(run(ops::Binary{divide}, {integers({}, {1}), integers({}, {0})}),
                 "divided by zero");
}

TEST(Binary, IntegersNeverPassThroughAFloat) {
  const std::int64_t large = 1LL << 60;
  EXPECT_TRUE(agrees(run(ops::Binary{add}, {integers({}, {large}), integers({}, {1})}),
                     integers({}, {large + 1})));
  EXPECT_TRUE(agrees(run(ops::Compare{ops::Compare::Relation::less},
                         {integers({}, {large}), integers({}, {large + 1})}),
                     Tensor::of<bool>({}, {true})));
  EXPECT_TRUE(agrees(run(ops::MatMul{}, {integers({1, 2}, {large, 1}), integers({2, 1}, {1, 1})}),
                     integers({1, 1}, {large + 1})));
}

TEST(Binary, BroadcastsBothWaysAndKeepsNaN) {
  EXPECT_TRUE(agrees(run(ops::Binary{maximum}, {floats({2, 1}, {1, NAN}), floats({2}, {0, 5})}),
                     floats({2, 2}, {1, 5, NAN, NAN})));
  EXPECT_REFUSED(run(ops::Binary{add}, {floats({}, {1}), integers({}, {1})}), "float32 and int64");
}

TEST(Binary, MultipliesComplexNumbers) {
  const Tensor z = Tensor::of<std::complex<float>>({}, {{1, 2}});
  EXPECT_TRUE(
      agrees(run(ops::Binary{multiply}, {z, z}), Tensor::of<std::complex<float>>({}, {{-3, 4}})));
}

TEST(Unary, RoundsTiesToEven) {
  EXPECT_TRUE(agrees(run(ops::Unary{UnaryFunction::round}, {floats({3}, {0.5F, 1.5F, -2.5F})}),
                     floats({3}, {0, 2, -2})));
}

TEST(Conv, SamePaddingPutsTheOddElementAtTheEnd) {
  const std::vector operands{floats({1, 3, 1}, {1, 2, 3}), floats({2, 1, 1}, {10, 1})};
  EXPECT_TRUE(agrees(run(ops::Conv{{.padding = ops::Padding::same}}, operands),
                     floats({1, 3, 1}, {12, 23, 30})));
  EXPECT_TRUE(agrees(run(ops::Conv{{.padding = ops::Padding::same_lower}}, operands),
                     floats({1, 3, 1}, {1, 12, 23})));
}

TEST(Conv, SaysWhatDoesNotFit) {
  EXPECT_REFUSED(run(ops::Conv{}, {counting({1, 4, 16}), counting({1, 32, 2})}),
                 "the input has 16 channels but the filter expects 32");
  EXPECT_REFUSED(run(ops::Conv{}, {counting({1, 2, 1}), counting({4, 1, 1})}),
                 "spans 4 does not fit an input of size 2");
  EXPECT_REFUSED(run(ops::Conv{{.strides = {0}}}, {counting({1, 2, 1}), counting({1, 1, 1})}),
                 "strides [0] must lie between");
}

// <conv(x), y> = <x, conv_transpose(y)> defines the transpose.
TEST(ConvTranspose, IsTheAdjointOfConv) {
  for (const ops::Padding padding : {ops::Padding::given, ops::Padding::same}) {
    const ops::Window window{.strides = {2, 3}, .dilations = {2, 1}, .padding = padding};
    const Tensor x = random_tensor(DType::float64, {1, 8, 7, 2}, 1);
    const Tensor kernel = random_tensor(DType::float64, {3, 2, 1, 2}, 2);
    const Tensor forward = run(ops::Conv{window, 2}, {x, kernel});
    const Tensor y = random_tensor(DType::float64, forward.shape(), 3);
    const Tensor backward = run(ops::ConvTranspose{window, 2}, {y, kernel, integers({2}, {8, 7})});
    const auto dot = [](const Tensor& a, const Tensor& b) {
      return run(ops::MatMul{}, {a.reshaped({1, a.size()}), b.reshaped({b.size(), 1})});
    };
    EXPECT_TRUE(agrees(dot(x, backward), dot(forward, y), 1e-12));
  }
}

TEST(Pool, CountsPaddingOnlyWhenAskedAndNeverTheCeilModeOverhang) {
  ops::Pool pool{ops::Pool::Kind::average,
                 {3},
                 {.strides = {2}, .before = {1}, .after = {1}, .rounds_up = true}};
  const Tensor x = floats({1, 4, 1}, {3, 6, 9, 12});
  EXPECT_TRUE(agrees(run(pool, {x}), floats({1, 3, 1}, {4.5F, 9, 12})));
  pool.counts_padding = true;
  EXPECT_TRUE(agrees(run(pool, {x}), floats({1, 3, 1}, {3, 9, 6})));
}

TEST(Reduce, TakesAnyAxesAndGivesTheIdentityForAnEmptyInput) {
  using Kind = ops::Reduce::Kind;
  EXPECT_TRUE(
      agrees(run(ops::Reduce{Kind::sum, {0, -1}}, {counting({2, 2, 2})}), floats({2}, {10, 18})));
  EXPECT_TRUE(agrees(run(ops::Reduce{Kind::max, {0}, true}, {counting({0, 1})}),
                     floats({1, 1}, {-INFINITY})));
  EXPECT_TRUE(agrees(run(ops::Reduce{Kind::min, {0}}, {Tensor::of<bool>({2}, {true, false})}),
                     Tensor::of<bool>({}, {false})));
  EXPECT_REFUSED(run(ops::Reduce{Kind::sum, {1, -1}}, {counting({2, 2})}), "name one twice");
}

TEST(Accumulate, RunsBackwardsAndExclusively) {
  EXPECT_TRUE(agrees(
      run(ops::Accumulate{ops::Accumulate::Kind::sum, 0, true, true}, {integers({3}, {1, 2, 3})}),
      integers({3}, {5, 3, 0})));
}

TEST(TopK, BreaksTiesByTheLowerIndex) {
  const Tensor x = floats({4}, {1, 5, 5, 2});
  EXPECT_TRUE(
      agrees(run_op(ops::TopK{}, std::array{x, integers({}, {3})})[1], integers({3}, {1, 2, 3})));
  EXPECT_TRUE(agrees(run_op(ops::TopK{}, std::array{x, integers({}, {1})})[1], integers({1}, {1})));
  EXPECT_REFUSED(run(ops::TopK{}, {x, integers({}, {5})}), "cannot take 5 of 4");
}

TEST(Softmax, ShiftsEachRowByItsOwnMaximum) {
  EXPECT_TRUE(agrees(run(ops::Softmax{}, {floats({2, 2}, {1000, 1000, -1000, -1000})}),
                     filled(DType::float32, {2, 2}, 0.5)));
}

TEST(Range, StopsShortOfItsLimit) {
  EXPECT_TRUE(agrees(run(ops::Range{}, {integers({}, {5}), integers({}, {-1}), integers({}, {-3})}),
                     integers({2}, {5, 2})));
  EXPECT_EQ(run(ops::Range{}, {floats({}, {1}), floats({}, {0}), floats({}, {1})}).size(), 0);
}

}  // namespace
}  // namespace netlift::test
