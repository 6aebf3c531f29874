#pragma once

namespace netlift {

/// While one lives, this thread works for a program that must outlast any model, such as a
/// database server. libhdf5, which a damaged file can crash or hang, then runs only in a child
/// process, and work of unbounded length can be stopped.
class Host {
 public:
  struct Hooks {
    /// Throws to stop the work. What is no std::exception reaches the host as it was thrown.
    void (*poll)() = nullptr;
    /// Runs first in a child process, to let go of what the child must not be able to damage.
    void (*detach)() = nullptr;
  };

  Host() : Host(Hooks{}) {}
  explicit Host(Hooks hooks);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  static bool is_present();
  /// Each calls its hook, if there is one.
  static void poll();
  static void detach();

 private:
  Hooks hooks_;
  const Host* outer_;
};

}  // namespace netlift
