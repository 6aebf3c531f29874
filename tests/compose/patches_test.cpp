#include "compose/patches.h"

#include <cmath>

#include "compose/composed.h"
#include "compose/grid_sample.h"
#include "compose/scatter_elements.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

TEST(Unfold, GivesEachWindowsTapsWithFilledPadding) {
  const ops::Window window{.strides = {1, 2}, .padding = ops::Padding::same};
  EXPECT_TRUE(agrees(composed(counting({1, 1, 3, 1}),
                              [&](Wire x) {
                                return unfold(x, {1, 2}, window, x.scalar(9));
                              }),
                     floats({1, 1, 2, 2, 1}, {0, 1, 2, 9})));
}

TEST(Fold, AddsOverlapsAndDropsThePadding) {
  const ops::Window window{.before = {1}, .after = {0}};
  const auto round_trip = [&](Wire x) {
    return fold(unfold(x, {2}, window), size_of(x, 1), {2}, window);
  };
  EXPECT_TRUE(
      agrees(composed(counting({1, 3, 2}), round_trip), floats({1, 3, 2}, {0, 2, 4, 6, 4, 5})));
}

TEST(MaxPoolIndices, NameTheFirstMaximumOrNanAndNeverThePadding) {
  const ops::Pool pool{ops::Pool::Kind::max, {2}, {.strides = {2}, .before = {1}, .after = {0}}};
  EXPECT_TRUE(agrees(composed(floats({1, 5, 1}, {0, 3, 3, 1, NAN}),
                              [&](Wire x) { return max_pool_indices(pool, x, emit(pool, {x})); }),
                     integers({1, 3, 1}, {0, 1, 4})));
}

TEST(MaxUnpool, RestoresAnOddSize) {
  const ops::Pool pool{ops::Pool::Kind::max, {2}, {.strides = {2}}};
  const auto round_trip = [&](Wire x) {
    const Wire maxima = emit(pool, {x});
    return max_unpool(maxima, max_pool_indices(pool, x, maxima), size_of(x, 1));
  };
  EXPECT_TRUE(agrees(composed(floats({1, 3, 2}, {1, 8, 2, 7, 9, 9}), round_trip),
                     floats({1, 3, 2}, {0, 8, 2, 0, 0, 0})));
}

TEST(ScatterElements, CombinesValuesThatShareAnIndex) {
  const auto added = [](Wire x) {
    return scatter_elements(x, x.constant(integers({1, 2}, {-1, 2})),
                            x.constant(floats({1, 2}, {10, 20})), 1, ops::ScatterND::Update::add);
  };
  EXPECT_TRUE(agrees(composed(counting({1, 3}), added), floats({1, 3}, {0, 1, 32})));
}

TEST(GridSample, KeepsANanOnTheBorderFromPointsOutside) {
  const auto sampled = [](Wire x) {
    return grid_sample(x, x.constant(floats({1, 2, 1}, {-3, 0.5F})), {.aligns_corners = true});
  };
  EXPECT_TRUE(agrees(composed(floats({1, 3, 1}, {NAN, 2, 4}), sampled), floats({1, 2, 1}, {0, 3})));
}

}  // namespace
}  // namespace netlift::test
