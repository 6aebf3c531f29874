#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "netlift/error.h"

namespace netlift {

/// How a part of a message is written. A type joins in by declaring `to_string` beside itself.
inline std::string to_string(std::string_view text) { return std::string(text); }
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
/// An enumeration that has a `name_of`, such as DType.
template <class Enum>
requires std::is_enum_v<Enum> && requires(Enum value) { name_of(value); }
std::string to_string(Enum value) { return std::string(name_of(value)); }
inline std::string to_string(const Error& cause) { return cause.what(); }

/// The parts written one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  ((result += to_string(parts)), ...);
  return result;
}

/// While one lives, a failure on this thread that states no kind has this one. The same check can
/// mean two things: shapes that do not fit are the file's fault while a model is read, and the
/// input's while it runs. With no scope, the kind is bad_input.
class ErrorScope {
 public:
  explicit ErrorScope(ErrorKind kind);
  ErrorScope(const ErrorScope&) = delete;
  ErrorScope& operator=(const ErrorScope&) = delete;
  ~ErrorScope();

  static ErrorKind kind();

 private:
  ErrorKind outer_;
};

/// Throws an Error of this kind, whose message is the parts written one after another.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(text(parts...), kind);
}

/// The same, with the kind of the ErrorScope. If a part is an Error, as in
/// `fail(node, ": ", error)`, it is the cause, and its kind is kept.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  ErrorKind kind = ErrorScope::kind();
  const auto take_kind = [&]<class Part>(const Part& part) {
    if constexpr (std::is_base_of_v<Error, Part>) kind = part.kind();
  };
  (take_kind(parts), ...);
  throw Error(text(parts...), kind);
}

/// Fails unless `condition` holds. The message is built only then. The first part may be a kind.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

}  // namespace netlift
