#pragma once

#include <cstdint>

namespace netlift::protobuf {

/// How a field is encoded. Its tag is this plus eight times its number.
enum WireType : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };

/// The binary parser's limit on nested messages.
inline constexpr int max_nesting = 100;

}  // namespace netlift::protobuf
