#pragma once

#include "bindings/errors.h"

// While one thread is inside the library without the GIL, another may fork. The child would inherit
// whatever mutex the first thread held, locked for ever. So every release of the GIL goes through
// this file, and a fork waits until no thread is inside the library.
namespace netlift::python {

/// Releases the GIL for its scope.
class GilReleased {
 public:
  GilReleased();
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased();
};

/// Takes the GIL back within a GilReleased, for a progress callback. The library holds no mutex
/// during those, so a fork may go ahead.
class GilReacquired {
 public:
  /// Raises KeyboardInterrupt if Ctrl-C was pressed in the meantime.
  GilReacquired();
  GilReacquired(const GilReacquired&) = delete;
  GilReacquired& operator=(const GilReacquired&) = delete;
  ~GilReacquired();
};

/// A progress callback that does nothing but let Ctrl-C stop the work.
inline void allow_interrupt(double /*share_done*/) { const GilReacquired gil; }

/// `raising`, with the GIL released while `action` runs.
template <class Action>
auto without_gil(const char* call_class, const Action& action) {
  return raising(call_class, [&] {
    const GilReleased released;
    return action();
  });
}

/// Called once, at import.
void make_forks_wait();

}  // namespace netlift::python
