// Expected values follow from the operators' definitions, or from NumPy's.

#include <cmath>
#include <numbers>

#include "compose/complex.h"
#include "ops/crop_and_resize.h"
#include "ops/fourier.h"
#include "ops/gather_nd.h"
#include "ops/non_max_suppression.h"
#include "ops/non_zero.h"
#include "ops/require.h"
#include "ops/run.h"
#include "ops/unique.h"
#include "tensor/random.h"

namespace netlift::test {
namespace {

TEST(Require, PassesItsInputOnlyIfEveryConditionHolds) {
  const ops::Require op{"it must hold"};
  EXPECT_TRUE(agrees(run(op, {counting({2}), Tensor::of<bool>({2}, {true, true})}), counting({2})));
  EXPECT_REFUSED(run(op, {counting({2}), Tensor::of<bool>({2}, {true, false})}), "it must hold");
}

TEST(NonZero, ListsPositionsInOrder) {
  EXPECT_TRUE(agrees(run(ops::NonZero{}, {floats({2, 2}, {0, 0.5, NAN, 0})}),
                     integers({2, 2}, {0, 1, 1, 0})));
  EXPECT_TRUE(agrees(run(ops::NonZero{}, {floats({1}, {0})}), integers({0, 1}, {})));
}

TEST(GatherND, TakesSlicesAndRefusesAnIndexOutOfRange) {
  const Tensor x = counting({2, 2, 2});
  EXPECT_TRUE(agrees(run(ops::GatherND{}, {x, integers({2, 2}, {1, 0, 0, 1})}),
                     floats({2, 2}, {4, 5, 2, 3})));
  EXPECT_TRUE(agrees(run(ops::GatherND{true}, {x, integers({3}, {-1, 0, -1})}), floats({}, {5})));
  EXPECT_REFUSED(run(ops::GatherND{}, {x, integers({1}, {-1})}), "out of range");
}

TEST(ScatterND, AppliesRepeatedIndicesInOrder) {
  using enum ops::ScatterND::Update;
  const std::vector inputs{counting({3}), integers({2, 1}, {2, 2}), floats({2}, {7, 5})};
  for (const auto& [update, last] :
       {std::pair{replace, 5.0F}, {add, 14}, {multiply, 70}, {min, 2}, {max, 7}}) {
    EXPECT_TRUE(agrees(run(ops::ScatterND{update}, inputs), floats({3}, {0, 1, last})));
  }
  EXPECT_REFUSED(run(ops::ScatterND{}, {inputs[0], inputs[1], counting({3})}), "must have [2]");
}

TEST(Unique, KeepsTheOrderOfFirstOccurrence) {
  const std::vector<Tensor> found =
      run_op(ops::Unique{}, std::vector{integers({4}, {7, -2, 7, 3})});
  EXPECT_TRUE(agrees(found[0], integers({3}, {7, -2, 3})));
  EXPECT_TRUE(agrees(found[1], integers({4}, {0, 1, 0, 2})));
  EXPECT_TRUE(agrees(found[2], integers({3}, {2, 1, 1})));
}

TEST(Fourier, MatchesTheDefiningSumAtEverySize) {
  for (std::int64_t size = 1; size <= 30; ++size) {
    const Tensor z = run(ops::MakeComplex{}, {random_tensor(DType::float32, {size, 1}, 1),
                                              random_tensor(DType::float32, {size, 1}, 2)});
    const Tensor spectrum = run(ops::Fourier{0}, {z});
    for (std::int64_t k = 0; k < size; ++k) {
      std::complex<double> sum;
      for (std::int64_t n = 0; n < size; ++n) {
        sum += std::complex<double>(z.values<std::complex<float>>()[n]) *
               std::polar(1.0, -2 * std::numbers::pi * k * n / size);
      }
      EXPECT_NEAR(run(ops::ComplexPart{false}, {spectrum}).values<float>()[k], sum.real(), 1e-5);
      EXPECT_NEAR(run(ops::ComplexPart{true}, {spectrum}).values<float>()[k], sum.imag(), 1e-5);
    }
    EXPECT_TRUE(agrees(run(ops::ComplexPart{true}, {run(ops::Fourier{0, true}, {spectrum})}),
                       run(ops::ComplexPart{true}, {z}), 1e-5));
  }
}

TEST(NonMaxSuppression, DropsOrLowersBoxesThatOverlapABetterOne) {
  // The first two overlap by a third, and the last has its corners the other way round.
  std::vector inputs{floats({1, 1, 3, 4}, {0, 0, 1, 2, 0, 1, 1, 3, 6, 6, 5, 5}),
                     floats({1, 1, 3}, {0.8, 0.9, 0.7}), integers({}, {5}), floats({}, {0.3}),
                     floats({}, {0})};
  EXPECT_TRUE(agrees(run(ops::NonMaxSuppression{}, inputs), integers({2, 3}, {0, 0, 1, 0, 0, 2})));
  inputs.push_back(floats({}, {0.25}));
  EXPECT_TRUE(agrees(run_op(ops::NonMaxSuppression{}, inputs)[1],
                     floats({3}, {0.9, 0.7, 0.8F * std::exp(-2.0F / 9)})));
}

TEST(CropAndResize, SamplesFromCornerToCornerAndFillsWhatIsOutside) {
  const std::vector inputs{counting({1, 2, 2, 1}), floats({1, 4}, {0, 0.5, 1, 1.5}),
                           integers({1}, {0}), integers({2}, {1, 3})};
  EXPECT_TRUE(
      agrees(run(ops::CropAndResize{false, -1}, inputs), floats({1, 1, 3, 1}, {1.5, 2, -1})));
  EXPECT_TRUE(agrees(run(ops::CropAndResize{true, -1}, inputs), floats({1, 1, 3, 1}, {3, 3, -1})));
}

}  // namespace
}  // namespace netlift::test
