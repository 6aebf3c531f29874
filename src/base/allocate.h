#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace netlift {

/// In bytes. It is also the widest vector.
inline constexpr std::int64_t cache_line = 64;
inline constexpr std::int64_t huge_page = 2 << 20;

/// Memory that is not cleared and starts on a cache line. Fails if there is not enough, or
/// if the Budget does not allow it.
std::shared_ptr<std::byte> allocate(std::int64_t bytes);

}  // namespace netlift
