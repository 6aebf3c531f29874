#pragma once

#include <cstdint>

#include "base/files/file_range.h"

namespace netlift::tensorflow {

/// CRC-32C, rotated and offset as a checkpoint stores it. LevelDB does not export its own.
std::uint32_t masked_checksum(const files::FileRange& bytes);

}  // namespace netlift::tensorflow
