#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace netlift::files {

/// A copy of this process that does one job and sends the result back. Its crash or hang is an
/// Error here. It is killed, if it still runs, when this goes.
class ChildProcess {
 public:
  using Send = std::function<void(std::span<const std::byte>)>;

  /// Errors call the child `subject`.
  ChildProcess(std::string subject, std::chrono::seconds limit,
               const std::function<void(const Send&)>& job);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Waits for the next bytes that the child sends, and polls the Host meanwhile.
  void receive(std::span<std::byte> bytes);

 private:
  std::string subject_;
  std::chrono::seconds limit_;
  std::chrono::steady_clock::time_point deadline_;
  pid_t id_;
  int pipe_;
};

}  // namespace netlift::files
