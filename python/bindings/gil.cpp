#include "bindings/gil.h"

#include <Python.h>
#ifndef _WIN32
#include <pthread.h>
#endif

#include <atomic>
#include <chrono>
#include <ctime>
#include <thread>

#include "bindings/submodule.h"

namespace netlift::python {
namespace {

// It rises only under the GIL. A forking thread holds the GIL, so the count cannot rise while that
// thread waits for it to reach 0.
std::atomic<int> threads_in_library = 0;
thread_local PyThreadState* saved_state = nullptr;

// Python handles signals on this thread alone.
std::atomic<unsigned long> main_thread = 0;
// When that thread next looks for them. Taking the GIL can take milliseconds, so it seldom does.
std::chrono::nanoseconds next_signal_check;
constexpr std::chrono::milliseconds time_between_signal_checks{100};

// This is read before each step of a run, so speed matters more than precision.
std::chrono::nanoseconds coarse_time() {
#ifdef __linux__
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
#else
  return std::chrono::steady_clock::now().time_since_epoch();
#endif
}

void check_signals_now_and_then() {
  if (coarse_time() < next_signal_check) return;
  const GilReacquired gil;
  next_signal_check = coarse_time() + time_between_signal_checks;
}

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

Interruptible::Interruptible() {
  if (PyThread_get_thread_ident() != main_thread) return;
  next_signal_check = coarse_time() + time_between_signal_checks;
  // A fork from inside the library would wait for ever for this thread to leave it.
  host_.emplace(Host::Hooks{.poll = check_signals_now_and_then, .isolates_readers = false});
}

void set_up_threads() {
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
#ifndef _WIN32
  const auto wait = [] {
    while (threads_in_library > 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
  };
  pthread_atfork(wait, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
#endif
}

}  // namespace netlift::python
