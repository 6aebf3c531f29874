#pragma once

#include <optional>

#include "base/host.h"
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

/// Within a GilReleased on the main thread, lets Ctrl-C stop a run between two of its steps.
class Interruptible {
 public:
  Interruptible();

 private:
  std::optional<Host> host_;
};

/// `raising`, with the GIL released while `action` runs.
template <class Action>
auto without_gil(const char* call_class, const Action& action) {
  return raising(call_class, [&] {
    const GilReleased released;
    return action();
  });
}

/// Called once, at import. It finds the main thread, and makes forks wait.
void set_up_threads();

}  // namespace netlift::python
