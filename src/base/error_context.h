#pragma once

#include <exception>
#include <string_view>

#include "base/fail.h"

namespace netlift {

/// Converts any exception to an Error: std::bad_alloc to `limit`, std::system_error to `io`, and
/// other foreign exceptions to the kind of the current ErrorScope.
Error as_error(const std::exception& exception);

/// Calls `action`, and rethrows any exception as an Error whose message starts with `subject`, such
/// as a file's name: "model.pb: ...".
template <class Action>
decltype(auto) with_context(std::string_view subject, Action&& action) {
  try {
    return action();
  } catch (const std::exception& exception) {
    fail(subject, ": ", as_error(exception));
  }
}

/// As above, with `action` running in an ErrorScope of this kind.
template <class Action>
decltype(auto) with_context(ErrorKind kind, std::string_view subject, Action&& action) {
  const ErrorScope scope(kind);
  return with_context(subject, action);
}

}  // namespace netlift
