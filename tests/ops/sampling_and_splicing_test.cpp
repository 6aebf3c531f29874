#include "ops/lists.h"
#include "ops/reinterpret.h"
#include "ops/resize.h"
#include "ops/roi_align.h"
#include "ops/run.h"
#include "tensor/list.h"

namespace netlift::test {
namespace {

TEST(Resize, RefusesAHugeSizeBeforeListingItsTaps) {
  EXPECT_REFUSED(ops::Resize{}.taps(4, std::int64_t{1} << 31), "table of taps");
}

TEST(ListSplice, InsertsAndErasesWithinRange) {
  const Tensor list = run(ops::ListFromTensor{}, {floats({2, 1, 1}, {1, 2})});
  const auto joined = [](const Tensor& items) {
    return run(ops::ListJoin{DType::float32, {1, 1}, false, -1}, {items});
  };
  EXPECT_TRUE(agrees(joined(run(ops::ListSplice{}, {list, integers({}, {1}), floats({1, 1}, {9})})),
                     floats({1, 3}, {1, 9, 2})));
  EXPECT_TRUE(
      agrees(joined(run(ops::ListSplice{}, {list, integers({}, {0})})), floats({1, 1}, {2})));
  EXPECT_REFUSED(run(ops::ListSplice{}, {list, integers({}, {2})}), "out of range for a list of 2");
}

TEST(Reinterpret, KeepsTheBits) {
  EXPECT_TRUE(agrees(run(ops::Reinterpret{DType::int32}, {floats({}, {1})}),
                     Tensor::of<std::int32_t>({}, {0x3F800000})));
  EXPECT_REFUSED(run(ops::Reinterpret{DType::int64}, {floats({}, {1})}),
                 "cannot be taken as int64");
}

TEST(Resize, PlacesOutputsByTheFactorThatTheSizeWasRoundedFrom) {
  const ops::Resize op{
      .axes = {0}, .grid = ops::Resize::Grid::asymmetric, .divides = true, .factor = 0.8F};
  EXPECT_TRUE(agrees(run(op, {counting({4}), integers({1}, {3})}), floats({3}, {0, 1.25F, 2.5F})));
}

TEST(RoiAlign, AveragesARampToItsValueAtEachBinsCentre) {
  const auto aligned = [](const std::vector<float>& box, std::int64_t image) {
    return run(ops::RoiAlign{1, 2},
               {counting({1, 4, 4, 1}), floats({1, 4}, box), integers({1}, {image})});
  };
  EXPECT_TRUE(agrees(aligned({0, 1, 4, 3}, 0), floats({1, 1, 2, 1}, {6.5F, 8.5F})));
  EXPECT_TRUE(agrees(aligned({9, 9, 11, 11}, 0), floats({1, 1, 2, 1}, {0, 0})));
  EXPECT_REFUSED(aligned({0, 0, 1, 1}, 1), "no image 1");
  EXPECT_REFUSED(aligned({0, 0, 1e30F, 1}, 0), "too large");
}

}  // namespace
}  // namespace netlift::test
