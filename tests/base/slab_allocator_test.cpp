#include "base/slab_allocator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "base/allocate.h"

namespace netlift::test {
namespace {

TEST(SlabAllocator, GivesAlignedPiecesThatDoNotOverlapAndOutliveIt) {
  const std::vector<std::int64_t> sizes{0,       5,       200'001,   1'500'003, 700'000,
                                        131'072, 3 << 20, 1'999'999, 2'000'001, 140'000};
  std::vector<std::shared_ptr<std::byte>> pieces;
  {
    SlabAllocator slabs(2 * huge_page);
    for (const std::int64_t size : sizes) {
      pieces.push_back(slabs.allocate(size));
      std::fill_n(pieces.back().get(), size, static_cast<std::byte>(pieces.size()));
    }
  }
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const std::byte* start = pieces[index].get();
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(start) % cache_line, 0);
    EXPECT_EQ(std::count(start, start + sizes[index], static_cast<std::byte>(index + 1)),
              sizes[index]);
  }
}

}  // namespace
}  // namespace netlift::test
