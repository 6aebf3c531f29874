#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace netlift {

/// Both are in bytes. A cache line is also the size of the widest SIMD vector.
inline constexpr std::int64_t cache_line = 64;
inline constexpr std::int64_t huge_page = 2 << 20;

/// Allocates uninitialised memory that is aligned to a cache line. Fails with ErrorKind::limit if
/// the system or the current Budget has too little left.
std::shared_ptr<std::byte> allocate(std::int64_t bytes);

}  // namespace netlift
