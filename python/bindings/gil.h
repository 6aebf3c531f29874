#pragma once

#include "bindings/submodule.h"
#include "netlift/error.h"

namespace netlift::python {

/// Releases the GIL for its scope. A fork waits for the scope's end, so that the child never
/// inherits one of the library's locks held.
class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* thread_;
};

/// Calls `action` without the GIL, and raises a refusal as this class of netlift/_errors.py.
template <class Action>
auto unlocked(const char* error_class, const Action& action) {
  try {
    const Unlocked scope;
    return action();
  } catch (const Error& error) {
    raise(error_class, error.what());
  }
}

/// Called once, at import.
void make_forks_wait();

}  // namespace netlift::python
