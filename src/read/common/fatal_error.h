#pragma once

#include <cstdint>
#include <string_view>

#include "base/budget.h"
#include "base/fail.h"

namespace netlift {

/// An error that refuses the whole model. A reader catches any other Error that a node throws and
/// marks only that node as unsupported, so that the rest can still be inspected and run.
///
/// The kind cannot tell the two apart: passing the limit on nesting is fatal, for example, while
/// passing the limit on folding is not.
struct FatalModelError : Error {
  explicit FatalModelError(const Error& cause) : Error(cause) {}
};

/// Calls `action` within an ErrorScope of this kind, and makes any Error from it fatal.
template <class Action>
decltype(auto) fatal_on_error(ErrorKind kind, Action&& action) {
  const ErrorScope scope(kind);
  try {
    return action();
  } catch (const Error& error) {
    throw FatalModelError(error);
  }
}

/// Refuses the model if functions and subgraphs are nested deeper than the limit. That also stops a
/// function that calls itself. `subject` starts the message.
inline void check_nesting(std::uint64_t depth, std::string_view subject) {
  fatal_on_error(ErrorKind::limit, [&] { Budget::check(&Limits::nesting, depth, subject); });
}

}  // namespace netlift
