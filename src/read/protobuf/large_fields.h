#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/files/file_range.h"

namespace google::protobuf {
class Descriptor;
}

// Protobuf's parser copies every field into memory, and a model's weights are most of its file. So
// a schema may give a field `NAME`, of bytes or of packed floats, a companion `uint64 NAME_in_file`
// that the real format lacks. A large value of NAME then stays in the file, and the companion holds
// its number among the LargeFields.
namespace netlift::protobuf {

/// A shorter field is always parsed.
inline constexpr std::uint64_t min_large_field_bytes = 16 << 10;

/// The values that parsing left in the file.
class LargeFields {
 public:
  /// Returns the number for a companion field, which is never 0.
  std::uint64_t add(files::FileRange value);
  /// The value that a companion field refers to.
  const files::FileRange& at(std::uint64_t number) const;

 private:
  std::vector<files::FileRange> values_;
};

/// Copies a binary message of this type, with each large field that has a companion moved to
/// `fields`. Returns nothing if the message is malformed, or has such a field in several pieces.
/// The caller should then parse the original, which gives the right result or error.
std::optional<std::string> without_large_fields(const files::FileRange& message,
                                                const google::protobuf::Descriptor& type,
                                                LargeFields& fields);

}  // namespace netlift::protobuf
