#include "tensor/list.h"

#include <random>

#include "support/tensors.h"

namespace netlift::test {
namespace {

// 0 stands for an unset item.
Sizes items_in(const List& list) {
  Sizes items(list.size());
  for (std::int64_t index = 0; index < list.size(); ++index) {
    if (const auto item = list[index]) {
      std::ranges::copy(item->bytes, reinterpret_cast<std::byte*>(&items[index]));
    }
  }
  return items;
}

TEST(List, ChangingOneCopyLeavesAllOthersAsTheyWere) {
  ListPool pool;
  std::mt19937 random(1);
  std::vector<std::pair<List, Sizes>> copies(4, {pool.make_list(2), Sizes(2)});
  for (std::int64_t value = 1; value < 2000; ++value) {
    auto& [list, expected] = copies[random() % 8 < 6 ? 0 : random() % 4];
    const auto index = static_cast<std::int64_t>(random() % 8);
    if (random() % 4 == 0 && list.size() > 0) {
      list.pop_back(pool);
      expected.pop_back();
    } else {
      list.set(index, ListItem::of(integers({}, {value})), pool);
      expected.resize(list.size());
      expected[index] = value;
    }
    if (random() % 16 == 0) copies[random() % 4] = copies[random() % 4];
    for (const auto& [copy, items] : copies) ASSERT_EQ(items_in(copy), items);
  }
}

TEST(List, OverwritingItemsDoesNotGrowItsMemory) {
  ListPool pool;
  const Tensor item = counting({256});
  List list = pool.make_list(4);
  for (int round = 0; round < 2000; ++round) list.set(round % 4, ListItem::of(item), pool);
  EXPECT_LT(pool.take_usage().largest_held, 32 * std::ssize(item.bytes()));
}

}  // namespace
}  // namespace netlift::test
