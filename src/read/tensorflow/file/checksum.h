#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace netlift::tensorflow {

/// CRC-32C, rotated and offset as a checkpoint stores it. LevelDB does not export its own.
std::uint32_t masked_checksum(std::span<const std::byte> bytes);

}  // namespace netlift::tensorflow
