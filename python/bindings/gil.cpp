#include "bindings/gil.h"

#ifndef _WIN32
#include <pthread.h>
#endif

#include <atomic>
#include <chrono>
#include <thread>

namespace netlift::python {
namespace {

// It rises only under the GIL, which a forking thread holds, and falls without it.
std::atomic<int> open_scopes = 0;

// Python before 3.14 ends a daemon thread that wants the GIL after shutdown by unwinding its stack,
// which aborts the process at the first frame that may not throw. Later ones park it, as this does.
void take_gil(PyThreadState* thread) noexcept {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

}  // namespace

Unlocked::Unlocked() {
  ++open_scopes;
  thread_ = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  --open_scopes;
  take_gil(thread_);
}

void make_forks_wait() {
#ifndef _WIN32
  const auto wait = [] {
    while (open_scopes > 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
  };
  pthread_atfork(wait, nullptr, nullptr);
#endif
}

}  // namespace netlift::python
