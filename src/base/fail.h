#pragma once

#include <string>
#include <type_traits>

#include "base/text/format.h"
#include "netlift/error.h"

namespace netlift {

inline std::string to_string(const Error& cause) { return cause.what(); }

/// Sets the default ErrorKind for this thread until the object is destroyed. The default applies to
/// every `fail` that states no kind. It is needed because one check can mean two things: mismatched
/// shapes are the file's fault while a model is read, and the input's fault while it runs. Outside
/// any scope, the default is bad_input.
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

/// Throws an Error of this kind, whose message is `text(parts...)`.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(text(parts...), kind);
}

/// Throws an Error of the current ErrorScope's kind. If one of the parts is itself an Error, as in
/// `fail(node, ": ", error)`, the new error takes the kind of that cause instead.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  ErrorKind kind = ErrorScope::kind();
  const auto take_kind = [&]<class Part>(const Part& part) {
    if constexpr (std::is_base_of_v<Error, Part>) kind = part.kind();
  };
  (take_kind(parts), ...);
  throw Error(text(parts...), kind);
}

/// Fails unless `condition` holds. The parts are as for `fail`, and are joined only on failure.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

}  // namespace netlift
