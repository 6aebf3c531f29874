#include "base/files/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>
#include <system_error>

#include "base/error_context.h"
#include "base/fail.h"
#include "base/host.h"

namespace netlift::files {
namespace {

constexpr int poll_milliseconds = 20;
constexpr int childs_pipe = 3;

// Runs in the child. Disables the parent's signal handlers and closes its files and sockets, so
// that a crash here cannot run the host's recovery code or write to its connections.
void isolate_from_parent(int pipe, std::chrono::seconds limit) {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fatal : {SIGALRM, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    std::signal(fatal, SIG_DFL);
    sigdelset(&blocked, fatal);
  }
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  // Ends a hung child even if the parent is killed before it can do so.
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

// What the job threw. It lives in memory that the two processes share, and starts zeroed.
struct ChildProcess::Failure {
  void catch_from(const std::function<void()>& job) try {
    job();
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    kind = error.kind();
    std::snprintf(message, sizeof(message), "%s", error.what());
  }

  ErrorKind kind;
  char message[8192];
};

ChildProcess::ChildProcess(std::string subject, std::chrono::seconds limit,
                           const std::function<void(const Send&)>& job)
    : subject_(std::move(subject)),
      limit_(limit),
      deadline_(std::chrono::steady_clock::now() + limit) {
  void* shared =
      mmap(nullptr, sizeof(Failure), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  failure_.reset(static_cast<Failure*>(shared),
                 [](Failure* page) { munmap(page, sizeof(Failure)); });

  int ends[2] = {-1, -1};
  id_ = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (id_ == 0) {
    // No exception may leave this block, or the child would go on running the parent's code.
    try {
      isolate_from_parent(ends[1], limit);
      failure_->catch_from([&] { job(send_to_parent); });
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
  fail(ErrorKind::limit, "cannot start a process for ", subject_, ": ",
       std::generic_category().message(cause));
}

ChildProcess::~ChildProcess() {
  // A host may already have reaped the child, and its id could then belong to another process.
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
    if (count <= 0 && failure_->message[0] != '\0') {
      // The child's memory may have been corrupt, so neither field is trusted.
      const std::string_view message(failure_->message, sizeof(failure_->message));
      fail(std::min(failure_->kind, ErrorKind::internal), message.substr(0, message.find('\0')));
    }
    require(count > 0, subject_, " crashed, so the file is probably damaged");
    bytes = bytes.subspan(count);
  }
}

}  // namespace netlift::files
