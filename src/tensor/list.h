#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "netlift/tensor.h"

namespace netlift {

class ListPool;
class ListStore;

/// A view of one item of a list. It is valid until any list is next written to.
struct ListItem {
  static ListItem of(const Tensor& tensor) {
    return {tensor.dtype(), tensor.shape(), tensor.bytes()};
  }

  DType dtype;
  std::span<const std::int64_t> shape;
  std::span<const std::byte> bytes;
};

/// A list of tensors, which may differ in shape or be unset.
///
/// It is a value: changing one copy leaves the others as they were. Yet copying is free, and
/// changing the newest copy costs only the size of the item, amortised. That keeps a loop which
/// writes one item in each round linear. The copies share a log of all writes, and each copy sees
/// as much of the log as there was when it was last changed.
class List {
 public:
  std::int64_t size() const { return size_; }
  /// Nothing if the item is unset.
  std::optional<ListItem> operator[](std::int64_t index) const;
  /// Nothing if no item was ever set.
  std::optional<ListItem> last_written() const;

  /// Copies the item into the list. An index past the end lengthens the list.
  void set(std::int64_t index, const ListItem& item, ListPool& pool);
  void pop_back(ListPool& pool);

 private:
  friend class ListPool;

  void prepare_to_write(ListPool& pool);

  std::shared_ptr<ListStore> store_;
  std::size_t visible_writes_ = 0;
  std::int64_t size_ = 0;
};

/// The list in a tensor of DType::list.
const List& list_in(const Tensor& tensor);

/// Makes lists, and uses their memory again once nothing refers to them. With a pool that is kept,
/// repeating the same work on lists allocates nothing. A list may outlive its pool.
class ListPool {
 public:
  /// A list of `size` unset items.
  List make_list(std::int64_t size);
  /// The list as a tensor of DType::list.
  Tensor as_tensor(List list);

  /// The memory that the pool holds for items, and the most that one list has needed of it since
  /// the last call.
  struct Usage {
    std::int64_t largest_held;
    std::int64_t largest_needed;
  };
  Usage take_usage();

 private:
  std::vector<std::shared_ptr<ListStore>> stores_;
  std::vector<Tensor> tensors_;
};

}  // namespace netlift
