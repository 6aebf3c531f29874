#include "read/tensorflow/file/checksum.h"

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <vector>

namespace netlift::tensorflow {
namespace {

constexpr std::uint32_t castagnoli = 0x82f63b78;
constexpr std::uint32_t mask_offset = 0xa282ead8;

// The tables for slicing-by-8. Row k holds the CRC of each byte followed by k zero bytes, so that
// eight bytes take one step.
constexpr auto remainders = [] {
  std::array<std::array<std::uint32_t, 256>, 8> rows{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& row : rows) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder / 2 ^ remainder % 2 * castagnoli;
      row[byte] = remainder;
    }
  }
  return rows;
}();

#ifdef __x86_64__
// Takes all the whole words off `bytes`, several times faster than the tables can.
[[gnu::target("sse4.2")]] std::uint32_t extend_by_instruction(std::uint64_t sum,
                                                              std::span<const std::byte>& bytes) {
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    sum = _mm_crc32_u64(sum, word);
  }
  return static_cast<std::uint32_t>(sum);
}
#endif

std::uint32_t extend_crc(std::uint32_t sum, std::span<const std::byte> bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) sum = extend_by_instruction(sum, bytes);
#endif
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= sum;
    sum = 0;
#pragma GCC unroll 8
    for (int k = 0; k < 8; ++k) sum ^= remainders[7 - k][(word >> (8 * k)) % 256];
  }
  for (const std::byte byte : bytes) {
    sum = remainders[0][(sum ^ std::to_integer<std::uint32_t>(byte)) % 256] ^ sum / 256;
  }
  return sum;
}

}  // namespace

std::uint32_t masked_checksum(const files::FileRange& bytes) {
  std::uint32_t sum = ~0U;
  std::vector<std::byte> buffer(std::min<std::uint64_t>(bytes.size(), 256 << 10));
  for (std::uint64_t offset = 0; offset < bytes.size(); offset += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(buffer.size(), bytes.size() - offset));
    bytes.read(offset, buffer);
    sum = extend_crc(sum, buffer);
  }
  return std::rotr(~sum, 15) + mask_offset;
}

}  // namespace netlift::tensorflow
