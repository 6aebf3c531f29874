#include "tensor/shape.h"

#include "support/tensors.h"

namespace netlift::test {
namespace {

const Dim n = Dim::symbol("n");
const Dim t = Dim::symbol("t");

TEST(Dim, EqualSizesCompareEqualHoweverTheyWereReached) {
  EXPECT_TRUE((n + 1) * (n - 1) == n * n - 1);
  EXPECT_TRUE(n * t == t * n);
  EXPECT_TRUE(n + t - n == t);
  EXPECT_TRUE(floor_div(n * 4 + 3, 2) == n * 2 + 1);
  EXPECT_TRUE(floor_div(n - 1, 2) + 1 == ceil_div(n, 2));
  EXPECT_FALSE(floor_div(n, 2) * 2 == n);
}

TEST(Dim, AnUnknownSizeEqualsNothing) {
  const Dim unknown = Dim::unknown();
  EXPECT_FALSE(unknown == Dim(unknown));
  EXPECT_TRUE((unknown * 2 + n).is_unknown());
  EXPECT_TRUE(may_equal(unknown, 3));
}

TEST(Dim, DividesByAFactorThatItHas) {
  EXPECT_TRUE(exact_div(n * t * 12, t * 4) == n * 3);
  EXPECT_TRUE(exact_div(n * 12, t).is_unknown());
}

TEST(Dim, BecomesUnknownRatherThanGrowWithoutBound) {
  Dim size = n;
  for (int round = 0; round < 1000; ++round) size = floor_div(size * t + 1, 3);
  EXPECT_TRUE(size.is_unknown());
}

TEST(Dim, RefusesToOverflow) { EXPECT_REFUSED(Dim(1LL << 40) * (1LL << 40), "too large"); }

TEST(Broadcast, FollowsNumPy) {
  EXPECT_EQ(to_string(broadcast({n, 1, 3}, {t, 1})), "[n, t, 3]");
  EXPECT_EQ(to_string(broadcast({n}, {5})), "[5]");
  EXPECT_EQ(to_string(broadcast({n}, {t})), "[?(n|t)]");
  EXPECT_EQ(broadcast(broadcast({n}, {t}), {n}), broadcast({t}, {n}));
  EXPECT_FALSE(broadcast({n}, Shape::unranked()).is_ranked());
  EXPECT_REFUSED(broadcast({2, 3}, {2}), "[2, 3] and [2] do not broadcast");
}

}  // namespace
}  // namespace netlift::test
