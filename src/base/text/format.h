#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace netlift {

/// How `text` writes each type. To add a type, declare a `to_string` in that type's namespace.
inline std::string to_string(std::string_view text) { return std::string(text); }
inline std::string to_string(char letter) { return {letter}; }
/// The fewest digits that parse back to exactly `number`.
std::string to_string(double number);
/// A shape, such as "[1, 224, 224, 3]".
std::string to_string(std::span<const std::int64_t> sizes);
inline std::string to_string(const std::vector<std::int64_t>& sizes) {
  return to_string(std::span(sizes));
}
template <class Integer>
requires std::is_integral_v<Integer> std::string to_string(Integer number) {
  return std::to_string(number);
}
/// An enumeration that has a `name_of`, such as DType.
template <class Enum>
requires std::is_enum_v<Enum> && requires(Enum value) { name_of(value); }
std::string to_string(Enum value) { return std::string(name_of(value)); }

/// Concatenates the parts into one string, like Abseil's StrCat: `text("axis ", 2, " of ", shape)`.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  ((result += to_string(parts)), ...);
  return result;
}

}  // namespace netlift
