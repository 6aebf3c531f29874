#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "netlift/dtype.h"
#include "netlift/error.h"

namespace netlift {

/// How a part of a message is written. A type joins in by declaring `to_string` beside itself.
inline std::string to_string(std::string_view text) { return std::string(text); }
inline std::string to_string(DType dtype) { return std::string(name_of(dtype)); }
inline std::string to_string(char letter) { return {letter}; }
/// The shortest digits that read back as `number`.
std::string to_string(double number);
/// Sizes as "[1, 224, 224, 3]".
std::string to_string(std::span<const std::int64_t> sizes);
inline std::string to_string(const std::vector<std::int64_t>& sizes) {
  return to_string(std::span(sizes));
}
template <class Integer>
requires std::is_integral_v<Integer> std::string to_string(Integer number) {
  return std::to_string(number);
}

/// The parts written one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  ((result += to_string(parts)), ...);
  return result;
}

/// Throws an Error whose message is the parts written one after another.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(text(parts...));
}

/// Fails unless `condition` holds. The message is built only then.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

}  // namespace netlift
