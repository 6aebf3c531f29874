#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace netlift::files {

/// A forked process that runs one job and sends the result back through a pipe. If the child
/// crashes or hangs, the parent gets an Error instead of going down with it. The destructor kills
/// a child that is still running.
class ChildProcess {
 public:
  using Send = std::function<void(std::span<const std::byte>)>;

  /// `subject` names the child in error messages. The job must finish within `limit`.
  ChildProcess(std::string subject, std::chrono::seconds limit,
               const std::function<void(const Send&)>& job);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Fills `bytes` with what the child sends next, and polls the Host while it waits. If the job
  /// threw instead, this throws an Error with the same message and kind.
  void receive(std::span<std::byte> bytes);

 private:
  struct Failure;

  std::string subject_;
  std::chrono::seconds limit_;
  std::chrono::steady_clock::time_point deadline_;
  pid_t id_;
  int pipe_;
  std::shared_ptr<Failure> failure_;
};

}  // namespace netlift::files
