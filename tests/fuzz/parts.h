#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Splits a file into nested parts, without knowing its schema, for the Mutator.
namespace netlift::fuzz {

/// A field of a binary protobuf, or a value in JSON, in a text protobuf or in an expression.
struct Part {
  enum class Kind : std::uint8_t { text, varint, fixed, bytes };

  Kind kind;
  /// The value lies from `value` to `end`, after its tag and length or its key.
  std::size_t begin;
  std::size_t value;
  std::size_t end;
  /// A hash of the part's key or field path. Parts with equal roles mean the same in any file.
  std::size_t role;
  /// The index of the enclosing field, whose length prefix changes with this part; -1 if there is
  /// none.
  int parent = -1;
};

/// Empty if the content is neither text nor a protobuf.
std::vector<Part> parts_of(std::string_view content);

std::string varint(std::uint64_t number);

/// The part's bytes, with its tag or key, after replacing its value.
std::string with_value(std::string_view content, const Part& part, std::string_view value);

/// The content, with a part replaced by `whole` and the enclosing lengths updated.
std::string replaced(std::string_view content, const std::vector<Part>& parts, const Part& part,
                     std::string whole);

}  // namespace netlift::fuzz
