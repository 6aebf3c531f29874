#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/path.h"

// A protobuf has no magic number, so a format is told from the fields that its file starts with.
namespace netlift::protobuf {

/// The bytes of the mark that an editor may have put before text; else 0.
std::size_t byte_order_mark_size(const files::Path& path);

/// The first 64 KiB of a file after that mark; nothing if it cannot be read.
std::string start_of(const files::Path& path);

/// One field of a binary message.
struct Field {
  int number = 0;
  /// A string, a packed list or a message. Otherwise it is a number.
  bool has_bytes = false;
  /// As many of them as are there.
  std::string_view bytes;
  std::uint64_t value = 0;
  /// Where in the message its bytes start, or else where its number ends.
  std::uint64_t offset = 0;
};

/// The fields of a binary message, up to where it ends or stops making sense.
std::vector<Field> leading_fields(std::string_view message);

/// True if one of the first fields of a binary file is this string or message. The fields before it
/// may be of any length.
bool has_bytes_field(const files::Path& path, int number);

/// The name of the first field, if this starts a message in the text encoding; else nothing.
std::string_view first_text_field(std::string_view start);

}  // namespace netlift::protobuf
