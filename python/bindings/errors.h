#pragma once

#include <string>

#include "base/option.h"
#include "netlift/error.h"

namespace netlift::python {

/// Sets Python's current exception to `error`. Its class follows the error's kind, and also derives
/// from `call_class`: the class in netlift/_errors.py that covers the failed call, such as
/// "LoadError".
void set_exception(const Error& error, const char* call_class = "Error");

/// Thrown once Python's current exception is set, to return to the interpreter. Unlike
/// nb::python_error it is no std::exception, so when a callback throws it, the library does not
/// catch it and turn a KeyboardInterrupt into an Error.
struct ExceptionIsSet {};

/// Calls `action`, and raises any Error as `set_exception` describes.
template <class Action>
auto raising(const char* call_class, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    set_exception(error, call_class);
    throw ExceptionIsSet();
  }
}

/// An option as the keyword argument that sets it, such as `limits={"memory": SIZE}`.
std::string spell_as_keyword(const OptionMention& mention);

}  // namespace netlift::python
