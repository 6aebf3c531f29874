#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace netlift {

/// `allocate` for a model's weights. Those smaller than a huge page share slabs of huge pages,
/// which spares thousands of page faults. A slab is freed with its last piece.
class Slabs {
 public:
  /// `slab_bytes` is a multiple of the huge page.
  explicit Slabs(std::int64_t slab_bytes) : slab_bytes_(slab_bytes) {}

  std::shared_ptr<std::byte> allocate(std::int64_t bytes);

 private:
  std::int64_t slab_bytes_;
  std::shared_ptr<std::byte> slab_;
  std::int64_t taken_ = 0;
  std::int64_t asked_ = 0;
};

}  // namespace netlift
