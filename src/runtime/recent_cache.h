#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace netlift::runtime {

/// The few most recently used items, latest first. Finding one allocates nothing.
template <class Item>
class RecentCache {
 public:
  /// The first item for which `fits` is true, or else the result of `make()`.
  template <class Fits, class Make>
  Item& find_or_add(const Fits& fits, const Make& make) {
    auto found = std::ranges::find_if(items_, fits);
    if (found == items_.end()) {
      Item item = make();
      if (items_.size() == capacity) items_.pop_back();
      found = items_.insert(items_.end(), std::move(item));
    }
    std::rotate(items_.begin(), found, std::next(found));
    return items_.front();
  }

  const std::vector<Item>& items() const { return items_; }

 private:
  static constexpr std::size_t capacity = 32;

  std::vector<Item> items_;
};

}  // namespace netlift::runtime
