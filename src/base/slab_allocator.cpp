#include "base/slab_allocator.h"

#include <utility>

#include "base/allocate.h"

namespace netlift {

std::shared_ptr<std::byte> SlabAllocator::allocate(std::int64_t bytes) {
  // One small weight that outlives the others would keep its whole slab alive.
  constexpr std::int64_t min_piece = 128 << 10;
  if (bytes < min_piece || bytes >= huge_page) return netlift::allocate(bytes);
  // A small model should not pay for a whole huge page.
  total_requested_ += bytes;
  if (total_requested_ < huge_page / 2) return netlift::allocate(bytes);

  if (!slab_ || used_in_slab_ + bytes > slab_bytes_) {
    slab_ = netlift::allocate(slab_bytes_);
    used_in_slab_ = 0;
  }
  const std::int64_t end = used_in_slab_ + (bytes + cache_line - 1) / cache_line * cache_line;
  return {slab_, slab_.get() + std::exchange(used_in_slab_, end)};
}

}  // namespace netlift
