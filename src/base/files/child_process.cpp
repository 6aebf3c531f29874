#include "base/files/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "base/error_context.h"
#include "base/fail.h"
#include "base/host.h"

namespace netlift::files {
namespace {

constexpr int poll_milliseconds = 20;
constexpr int childs_pipe = 3;
constexpr std::uint64_t max_error_bytes = 1 << 16;

// Precedes each message on the pipe. A message is either data or the text of an error.
struct MessageHeader {
  static constexpr std::int64_t no_error = -1;

  std::uint64_t size = 0;
  std::int64_t error_kind = no_error;
};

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

void write_pipe(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = write(childs_pipe, bytes.data(), bytes.size());
    if (sent < 0) _exit(1);
    bytes = bytes.subspan(sent);
  }
}

void send_message(std::span<const std::byte> bytes, std::int64_t error_kind) {
  const MessageHeader header{bytes.size(), error_kind};
  write_pipe(std::as_bytes(std::span(&header, 1)));
  write_pipe(bytes);
}

void run_job(const std::function<void(const ChildProcess::Send&)>& job) {
  try {
    job([](std::span<const std::byte> bytes) { send_message(bytes, MessageHeader::no_error); });
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    const std::string_view message = std::string_view(error.what()).substr(0, max_error_bytes);
    send_message(std::as_bytes(std::span(message)), static_cast<std::int64_t>(error.kind()));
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
      isolate_from_parent(ends[1], limit);
      run_job(job);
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
    if (left_in_message_ == 0) {
      MessageHeader header;
      read_pipe(std::as_writable_bytes(std::span(&header, 1)));
      if (header.error_kind != MessageHeader::no_error) {
        // The child's memory may be corrupt, so neither field is trusted.
        std::string message(std::min(header.size, max_error_bytes), '\0');
        read_pipe(std::as_writable_bytes(std::span(message)));
        const auto kind = static_cast<ErrorKind>(header.error_kind);
        fail(std::min(kind, ErrorKind::internal), message);
      }
      left_in_message_ = header.size;
    }
    const std::size_t count = std::min<std::uint64_t>(bytes.size(), left_in_message_);
    read_pipe(bytes.first(count));
    left_in_message_ -= count;
    bytes = bytes.subspan(count);
  }
}

void ChildProcess::read_pipe(std::span<std::byte> bytes) {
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
