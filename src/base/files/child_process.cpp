#include "base/files/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "base/fail.h"
#include "base/host.h"

namespace netlift::files {
namespace {

constexpr int poll_milliseconds = 20;
constexpr int childs_pipe = 3;

// None of the parent's handlers may run here, and none of its files or sockets stay open.
void leave_parent(int pipe, std::chrono::seconds limit) {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fatal : {SIGALRM, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    std::signal(fatal, SIG_DFL);
    sigdelset(&blocked, fatal);
  }
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  // For a parent that is killed before it can end the child.
  alarm(limit.count() + 1);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  Host::detach();
  dup2(pipe, childs_pipe);
  for (int file = 0; file < childs_pipe; ++file) close(file);
  closefrom(childs_pipe + 1);
}

void send_to_parent(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = write(childs_pipe, bytes.data(), bytes.size());
    if (sent < 0) _exit(1);
    bytes = bytes.subspan(sent);
  }
}

}  // namespace

ChildProcess::ChildProcess(std::string subject, std::chrono::seconds limit,
                           const std::function<void(const Send&)>& job)
    : subject_(std::move(subject)),
      limit_(limit),
      deadline_(std::chrono::steady_clock::now() + limit) {
  int ends[2] = {-1, -1};
  id_ = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (id_ == 0) {
    try {
      leave_parent(ends[1], limit);
      job(send_to_parent);
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  const int cause = errno;
  pipe_ = ends[0];
  close(ends[1]);
  if (id_ > 0) return;
  close(pipe_);
  fail("cannot start a process for ", subject_, ": ", std::generic_category().message(cause));
}

ChildProcess::~ChildProcess() {
  // A host may reap every child, and the number could then be another process's.
  if (waitpid(id_, nullptr, WNOHANG) == 0) {
    kill(id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  close(pipe_);
}

void ChildProcess::receive(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    Host::poll();
    require(std::chrono::steady_clock::now() < deadline_, subject_, " did not finish within ",
            limit_.count(), " seconds, so the file is probably damaged");
    pollfd waiting{.fd = pipe_, .events = POLLIN};
    if (poll(&waiting, 1, poll_milliseconds) <= 0) continue;
    const ssize_t count = read(pipe_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    require(count > 0, subject_, " crashed, so the file is probably damaged");
    bytes = bytes.subspan(count);
  }
}

}  // namespace netlift::files
