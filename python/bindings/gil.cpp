#include "bindings/gil.h"

#include <Python.h>
#ifndef _WIN32
#include <pthread.h>
#endif

#include <atomic>
#include <chrono>
#include <thread>

namespace netlift::python {
namespace {

// It rises only under the GIL. A forking thread holds the GIL, so the count cannot rise while that
// thread waits for it to reach 0.
std::atomic<int> threads_in_library = 0;
thread_local PyThreadState* saved_state = nullptr;

void release_gil() {
  ++threads_in_library;
  saved_state = PyEval_SaveThread();
}

// If a daemon thread asks for the GIL after shutdown, Python before 3.14 ends it by unwinding its
// stack, which aborts the process at the first noexcept frame. Later versions put the thread to
// sleep for ever, and so does this.
void acquire_gil() noexcept {
  --threads_in_library;
  try {
    PyEval_RestoreThread(saved_state);
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

}  // namespace

GilReleased::GilReleased() { release_gil(); }

GilReleased::~GilReleased() { acquire_gil(); }

GilReacquired::GilReacquired() {
  acquire_gil();
  if (PyErr_CheckSignals() == 0) return;
  release_gil();
  throw ExceptionIsSet();
}

GilReacquired::~GilReacquired() { release_gil(); }

void make_forks_wait() {
#ifndef _WIN32
  const auto wait = [] {
    while (threads_in_library > 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
  };
  pthread_atfork(wait, nullptr, nullptr);
#endif
}

}  // namespace netlift::python
