#include "tensor/list.h"

#include <algorithm>
#include <utility>

#include "base/allocate.h"
#include "base/fail.h"

namespace netlift {

// The log of the writes to a list and to its copies.
class ListStore {
 public:
  std::size_t write_count() const { return writes_.size(); }

  // The item as it was after the first `count` writes.
  std::optional<ListItem> item(std::int64_t index, std::size_t count) const {
    std::int64_t write = index < std::ssize(last_write_) ? last_write_[index] : none;
    while (std::cmp_greater_equal(write, count)) write = writes_[write].replaced;
    return write == none ? std::nullopt : item_written_by(write);
  }

  std::optional<ListItem> item_written_by(std::size_t number) const {
    const Write& write = writes_[number];
    if (!write.dtype) return std::nullopt;
    return ListItem{*write.dtype,
                    std::span(sizes_).subspan(write.first_size, write.rank),
                    {bytes_.get() + write.first_byte, write.byte_count}};
  }

  // Without an item, the write unsets the index.
  void write(std::int64_t index, const std::optional<ListItem>& item) {
    if (index >= std::ssize(last_write_)) last_write_.resize(index + 1, none);
    Write write{.replaced = last_write_[index]};
    if (item) {
      write = {write.replaced,     item->dtype,         sizes_.size(),
               item->shape.size(), append(item->bytes), item->bytes.size()};
      sizes_.insert(sizes_.end(), item->shape.begin(), item->shape.end());
    }
    writes_.push_back(write);
    last_write_[index] = std::ssize(writes_) - 1;
    if (write.replaced != none)
      replaced_bytes_ += sizeof(Write) + writes_[write.replaced].byte_count;
    largest_needed_ = std::max(largest_needed_, used_bytes_);
  }

  // True if so much of the log has been overwritten that copying the rest out of it pays.
  bool is_mostly_replaced(std::int64_t list_size) const {
    return 2 * replaced_bytes_ > used_bytes_ + (writes_.size() + list_size) * sizeof(Write);
  }

  void clear() {
    writes_.clear();
    last_write_.clear();
    sizes_.clear();
    used_bytes_ = replaced_bytes_ = 0;
  }

  ListPool::Usage take_usage() {
    return {static_cast<std::int64_t>(capacity_),
            static_cast<std::int64_t>(std::exchange(largest_needed_, 0))};
  }

 private:
  static constexpr std::int64_t none = -1;

  struct Write {
    // The previous write to the same index.
    std::int64_t replaced;
    std::optional<DType> dtype;
    std::size_t first_size = 0;
    std::size_t rank = 0;
    std::size_t first_byte = 0;
    std::size_t byte_count = 0;
  };

  // Returns the offset of the copy.
  std::size_t append(std::span<const std::byte> bytes) {
    if (used_bytes_ + bytes.size() > capacity_) {
      const std::size_t capacity = std::max(used_bytes_ + bytes.size(), capacity_ + capacity_ / 2);
      std::shared_ptr<std::byte> larger = allocate(static_cast<std::int64_t>(capacity));
      std::copy_n(bytes_.get(), used_bytes_, larger.get());
      bytes_ = std::move(larger);
      capacity_ = capacity;
    }
    std::ranges::copy(bytes, bytes_.get() + used_bytes_);
    return std::exchange(used_bytes_, used_bytes_ + bytes.size());
  }

  std::vector<Write> writes_;
  // By index.
  std::vector<std::int64_t> last_write_;
  // The items' shapes and elements, one after another.
  std::vector<std::int64_t> sizes_;
  std::shared_ptr<std::byte> bytes_;
  std::size_t capacity_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t replaced_bytes_ = 0;
  std::size_t largest_needed_ = 0;
};

namespace {

// A tensor of DType::list points at a List. Its shape is [0], so that code which copies a tensor's
// bytes never copies that object's.
List& list_behind(Tensor& tensor) { return *reinterpret_cast<List*>(tensor.bytes().data()); }

}  // namespace

std::optional<ListItem> List::operator[](std::int64_t index) const {
  return store_->item(index, visible_writes_);
}

std::optional<ListItem> List::last_written() const {
  for (std::size_t write = visible_writes_; write-- > 0;) {
    if (const std::optional<ListItem> item = store_->item_written_by(write)) return item;
  }
  return std::nullopt;
}

// Only the copy that sees the whole log may add to it. Any other moves to a log of its own.
void List::prepare_to_write(ListPool& pool) {
  if (visible_writes_ == store_->write_count() && !store_->is_mostly_replaced(size_)) return;
  List copy = pool.make_list(size_);
  for (std::int64_t index = 0; index < size_; ++index) {
    if (const std::optional<ListItem> item = (*this)[index]) copy.store_->write(index, item);
  }
  store_ = std::move(copy.store_);
}

void List::set(std::int64_t index, const ListItem& item, ListPool& pool) {
  prepare_to_write(pool);
  store_->write(index, item);
  visible_writes_ = store_->write_count();
  size_ = std::max(size_, index + 1);
}

void List::pop_back(ListPool& pool) {
  prepare_to_write(pool);
  store_->write(--size_, std::nullopt);
  visible_writes_ = store_->write_count();
}

const List& list_in(const Tensor& tensor) {
  require(tensor.dtype() == DType::list, "expected a list of tensors but found ", tensor.dtype());
  return *reinterpret_cast<const List*>(tensor.bytes().data());
}

List ListPool::make_list(std::int64_t size) {
  // A tensor that only the pool holds must not keep its store in use.
  for (Tensor& tensor : tensors_) {
    if (tensor.is_sole_handle()) list_behind(tensor) = {};
  }
  const auto unused =
      std::ranges::find_if(stores_, [](const auto& store) { return store.use_count() == 1; });
  List list;
  list.store_ =
      unused != stores_.end() ? *unused : stores_.emplace_back(std::make_shared<ListStore>());
  list.store_->clear();
  list.size_ = size;
  return list;
}

Tensor ListPool::as_tensor(List list) {
  auto unused = std::ranges::find_if(tensors_, &Tensor::is_sole_handle);
  if (unused == tensors_.end()) {
    const auto owner = std::make_shared<List>();
    unused = tensors_.insert(unused, Tensor::view(DType::list, {0}, owner.get(), owner));
  }
  list_behind(*unused) = std::move(list);
  return *unused;
}

ListPool::Usage ListPool::take_usage() {
  Usage largest{};
  for (const auto& store : stores_) {
    const Usage usage = store->take_usage();
    largest = {std::max(largest.largest_held, usage.largest_held),
               std::max(largest.largest_needed, usage.largest_needed)};
  }
  return largest;
}

}  // namespace netlift
