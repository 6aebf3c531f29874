#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace netlift {

/// Allocates memory for a model's weights. Weights smaller than a huge page are packed together
/// into slabs that are backed by huge pages, which saves thousands of page faults in a load. A slab
/// is freed when the last weight in it is.
class SlabAllocator {
 public:
  /// `slab_bytes` is a multiple of the huge page.
  explicit SlabAllocator(std::int64_t slab_bytes) : slab_bytes_(slab_bytes) {}

  std::shared_ptr<std::byte> allocate(std::int64_t bytes);

 private:
  std::int64_t slab_bytes_;
  std::shared_ptr<std::byte> slab_;
  std::int64_t used_in_slab_ = 0;
  std::int64_t total_requested_ = 0;
};

}  // namespace netlift
