#include "tensor/slabs.h"

#include <utility>

#include "base/allocate.h"
#include "tensor/extents.h"

namespace netlift {

std::shared_ptr<std::byte> Slabs::allocate(std::int64_t bytes) {
  // Smaller weights are often kept as they were read, and would pin a slab of released ones.
  constexpr std::int64_t least_piece = 128 << 10;
  if (bytes < least_piece || bytes >= huge_page) return netlift::allocate(bytes);
  // A small model should not pay for a whole huge page.
  asked_ += bytes;
  if (asked_ < huge_page / 2) return netlift::allocate(bytes);

  if (!slab_ || taken_ + bytes > slab_bytes_) {
    slab_ = netlift::allocate(slab_bytes_);
    taken_ = 0;
  }
  const std::int64_t end = taken_ + ceil_div(bytes, cache_line) * cache_line;
  return {slab_, slab_.get() + std::exchange(taken_, end)};
}

}  // namespace netlift
