#pragma once

namespace netlift {

/// Declares, until the object is destroyed, that this thread runs inside a host program that a bad
/// model must not bring down, such as a database server. Two things then change. libhdf5, which a
/// damaged file can crash or hang, runs only in a child process. And long work calls the `poll`
/// hook regularly, so that the host can cancel it.
class Host {
 public:
  struct Hooks {
    /// Cancels the work by throwing. An exception that does not derive from std::exception passes
    /// through the library unchanged.
    void (*poll)() = nullptr;
    /// Runs first in a child process, to release resources that the child must not be able to
    /// damage, such as the host's shared memory.
    void (*detach)() = nullptr;
    /// False for a host that only wants to be polled, and in which libhdf5 runs as it does
    /// anywhere.
    bool isolates_readers = true;
  };

  Host() : Host(Hooks{}) {}
  explicit Host(Hooks hooks);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  static bool is_present();
  static bool isolates_readers();
  /// These call the hook of the same name, if the thread has a Host that sets it.
  static void poll();
  static void detach();

 private:
  Hooks hooks_;
  const Host* outer_;
};

}  // namespace netlift
