#pragma once

#include <exception>
#include <string_view>

#include "base/fail.h"

namespace netlift {

/// Any exception as an Error, with the kind that its type implies.
Error as_error(const std::exception& exception);

/// Calls `action`. Whatever it throws becomes an Error that starts with `subject`, such as a file.
template <class Action>
decltype(auto) blaming(std::string_view subject, Action&& action) {
  try {
    return action();
  } catch (const std::exception& exception) {
    fail(subject, ": ", as_error(exception));
  }
}

/// The same, within an ErrorScope of this kind.
template <class Action>
decltype(auto) blaming(ErrorKind kind, std::string_view subject, Action&& action) {
  const ErrorScope scope(kind);
  return blaming(subject, action);
}

}  // namespace netlift
