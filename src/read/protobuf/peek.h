#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/path.h"

// A protobuf file has no magic number, so readers recognise their format by its first fields. These
// functions look at those fields without a schema.
namespace netlift::protobuf {

/// The size of the UTF-8 byte order mark that an editor may have put at the start of the file, or
/// 0.
std::size_t byte_order_mark_size(const files::Path& path);

/// The first 64 KiB of a file after any byte order mark. Empty if the file cannot be read.
std::string start_of(const files::Path& path);

/// One field of a binary message.
struct Field {
  int number = 0;
  /// True for a length-delimited field: a string, a packed list or a message. Any other field is a
  /// number.
  bool has_bytes = false;
  /// The content of a length-delimited field. It is truncated if the message is.
  std::string_view bytes;
  /// A varint's value, or the declared length of `bytes`.
  std::uint64_t value = 0;
  /// The position in the message where `bytes` starts, or where a number ends.
  std::uint64_t offset = 0;
};

/// The top-level fields of a binary message, up to its end or to the first malformed field.
std::vector<Field> leading_fields(std::string_view message);

/// True if one of the first 256 top-level fields of a binary file is length-delimited and has this
/// number. It seeks past the other fields, so they may be of any length.
bool has_bytes_field(const files::Path& path, int number);

/// The name of the first field if `start` begins a message in the text encoding, and otherwise
/// empty.
std::string_view first_text_field(std::string_view start);

}  // namespace netlift::protobuf
