#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Files as nested parts, found without a schema.
namespace netlift::fuzz {

/// A field of a binary protobuf, or a value in JSON, in a text protobuf or in an expression.
struct Part {
  enum class Kind : std::uint8_t { text, varint, fixed, bytes };

  Kind kind;
  /// The value lies from `value` to `end`, after its tag and length or its key.
  std::size_t begin;
  std::size_t value;
  std::size_t end;
  /// The same for parts that mean the same, in any file.
  std::size_t role;
  /// The field that holds this one, whose length must follow a change; -1 if there is none.
  int holder = -1;
};

/// None if the content is neither text nor a protobuf.
std::vector<Part> parts_of(std::string_view content);

std::string varint(std::uint64_t number);

/// The whole of a part, had it this value.
std::string with_value(std::string_view content, const Part& part, std::string_view value);

/// The content, with `whole` in the place of a part.
std::string replaced(std::string_view content, const std::vector<Part>& parts, const Part& part,
                     std::string whole);

}  // namespace netlift::fuzz
