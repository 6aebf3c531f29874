#pragma once

#include <exception>
#include <new>
#include <string_view>

#include "tensor/fail.h"

namespace netlift {

/// Calls `action`. Whatever it throws becomes an Error that starts with `subject`, such as a file.
template <class Action>
decltype(auto) blaming(std::string_view subject, Action&& action) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    fail(subject, ": not enough memory");
  } catch (const std::exception& error) {
    fail(subject, ": ", error.what());
  }
}

}  // namespace netlift
