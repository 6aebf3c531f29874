#include <cmath>
#include <limits>

#include "support/tensors.h"
#include "tensor/elements.h"

namespace netlift::test {
namespace {

TEST(Tensor, CopiesShareElementsAndClonesDoNot) {
  Tensor original = floats({2}, {1, 2});
  const Tensor shared = original.reshaped({1, 2});
  const Tensor cloned = original.clone();
  original.values<float>()[0] = 7;
  EXPECT_EQ(shared.values<float>()[0], 7);
  EXPECT_EQ(cloned.values<float>()[0], 1);
}

TEST(Tensor, IsNotTheSoleHandleWhileAViewOfItLives) {
  const Tensor original = floats({2}, {1, 2});
  EXPECT_TRUE(original.is_sole_handle());
  const Tensor view = original.reshaped({2, 1});
  EXPECT_FALSE(original.is_sole_handle());
}

TEST(Tensor, RefusesBadShapesBeforeAllocating) {
  EXPECT_REFUSED(Tensor(DType::float32, {2, -1}), "negative size");
  EXPECT_REFUSED(Tensor(DType::float32, {1LL << 40, 1LL << 40}), "past the limit of 64 GiB");
  EXPECT_REFUSED(Tensor(DType::float32, Sizes(13, 1)), "at most 12 axes");
  EXPECT_REFUSED(floats({3}, {1, 2}), "holds 3 values but 2 were given");
  EXPECT_REFUSED(floats({1}, {1}).values<double>(), "holds float32, not float64");
}

TEST(Cast, KeepsIntegersThatNoFloatHolds) {
  const std::int64_t odd = (1LL << 62) + 1;
  EXPECT_EQ(integers({1}, {odd}).cast(DType::uint64).values<std::uint64_t>()[0], odd);
}

TEST(Cast, TruncatesAndSaturatesTowardsIntegers) {
  EXPECT_TRUE(agrees(floats({5}, {-1.9F, 1.9F, 300, -300, NAN}).cast(DType::int8),
                     Tensor::of<std::int8_t>({5}, {-1, 1, 127, -128, 0})));
}

TEST(Float16, EveryValueSurvivesARoundTrip) {
  for (int bits = 0; bits < 1 << 16; ++bits) {
    Float16 half;
    half.bits = bits;
    const auto value = static_cast<float>(half);
    if (std::isnan(value)) continue;
    ASSERT_EQ(Float16(value).bits, bits);
  }
}

TEST(Float16, RoundsAsIeee754Says) {
  EXPECT_EQ(Float16(1.5).bits, 0x3E00);
  EXPECT_EQ(Float16(1 + 0x1p-11).bits, 0x3C00);  // A tie, to even.
  EXPECT_EQ(Float16(1 + 0x3p-11).bits, 0x3C02);
  EXPECT_EQ(Float16(1 + 0x1p-11 + 0x1p-40).bits, 0x3C01);  // Lost if rounded to float32 first.
  EXPECT_EQ(Float16(65519.0).bits, 0x7BFF);
  EXPECT_EQ(Float16(65520.0).bits, 0x7C00);
  EXPECT_EQ(Float16(0x1p-24).bits, 1);
  EXPECT_EQ(Float16(0x1p-25).bits, 0);
  EXPECT_EQ(BFloat16(1 + 0x3p-8).bits, 0x3F82);
  EXPECT_TRUE(std::isnan(static_cast<float>(BFloat16(NAN))));
}

}  // namespace
}  // namespace netlift::test
