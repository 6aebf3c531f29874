#include "read/tensorflow/file/checksum.h"

#include <array>
#include <bit>
#include <cstring>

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

}  // namespace

std::uint32_t masked_checksum(std::span<const std::byte> bytes) {
  std::uint32_t sum = ~0U;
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
  return std::rotr(~sum, 15) + mask_offset;
}

}  // namespace netlift::tensorflow
