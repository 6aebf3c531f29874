#include "runtime/arena_layout.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/allocate.h"
#include "tensor/extents.h"

namespace netlift::runtime {
namespace {

// The free parts of an arena that grows at its end.
class Gaps {
 public:
  std::int64_t arena_size() const { return end_; }

  // Takes the tightest gap, or else grows the arena from the gap at its end.
  std::int64_t take(std::int64_t size) {
    if (const auto tightest = by_size_.lower_bound({size, 0}); tightest != by_size_.end()) {
      const auto [room, offset] = *tightest;
      remove(offset);
      if (room > size) add(offset + size, room - size);
      return offset;
    }
    const std::int64_t offset = absorb_gap_before(end_);
    end_ = offset + size;
    return offset;
  }

  void release(std::int64_t offset, std::int64_t size) {
    std::int64_t end = offset + size;
    if (by_offset_.contains(end)) end += remove(end);
    offset = absorb_gap_before(offset);
    add(offset, end - offset);
  }

 private:
  void add(std::int64_t offset, std::int64_t size) {
    by_offset_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }

  std::int64_t remove(std::int64_t offset) {
    const std::int64_t size = by_offset_.extract(offset).mapped();
    by_size_.erase({size, offset});
    return size;
  }

  // Removes the gap that ends at `offset`, if there is one, and returns where it started.
  std::int64_t absorb_gap_before(std::int64_t offset) {
    const auto after = by_offset_.lower_bound(offset);
    if (after == by_offset_.begin()) return offset;
    const auto [start, size] = *std::prev(after);
    return start + size == offset ? offset - remove(start) : offset;
  }

  std::map<std::int64_t, std::int64_t> by_offset_;
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;
  std::int64_t end_ = 0;
};

std::int64_t room_for(const Lifetime& buffer) {
  return ceil_div(buffer.bytes, cache_line) * cache_line;
}

}  // namespace

// Placing in the order of the run takes n log n time, and reuses memory that is still in cache.
ArenaLayout lay_out(std::span<const Lifetime> buffers) {
  std::vector<std::size_t> by_birth;
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    if (buffers[index].bytes > 0) by_birth.push_back(index);
  }
  std::vector<std::size_t> by_death = by_birth;
  std::ranges::stable_sort(by_birth, {}, [&](std::size_t at) { return buffers[at].first_step; });
  std::ranges::stable_sort(by_death, {}, [&](std::size_t at) { return buffers[at].last_step; });

  ArenaLayout layout{.offsets = std::vector<std::int64_t>(buffers.size())};
  Gaps gaps;
  auto dying = by_death.begin();
  for (const std::size_t born : by_birth) {
    for (; buffers[*dying].last_step < buffers[born].first_step; ++dying) {
      gaps.release(layout.offsets[*dying], room_for(buffers[*dying]));
    }
    layout.offsets[born] = gaps.take(room_for(buffers[born]));
  }
  layout.bytes = gaps.arena_size();
  return layout;
}

bool fit_in_place_of(std::span<const Lifetime> buffers, std::span<const Lifetime> placed) {
  return std::ranges::equal(buffers, placed, [](const Lifetime& buffer, const Lifetime& other) {
    return buffer.bytes == 0 ||
           (buffer.bytes <= room_for(other) && buffer.first_step >= other.first_step &&
            buffer.last_step <= other.last_step);
  });
}

}  // namespace netlift::runtime
