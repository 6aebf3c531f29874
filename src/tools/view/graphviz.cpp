// Graphviz is run rather than linked: its library is not thread-safe, exits on some errors and
// loads plugins from where it was installed, and only those who draw a graph should need it.
#include "tools/view/graphviz.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>
#include <thread>

#include "base/fail.h"
#include "base/option.h"

namespace netlift::viewer {
namespace {

constexpr std::chrono::seconds longest_layout(300);

using TemporaryFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

TemporaryFile file_holding(const std::string& content) {
  TemporaryFile file(std::tmpfile(), std::fclose);
  require(file && std::fputs(content.c_str(), file.get()) >= 0 && std::fflush(file.get()) == 0,
          ErrorKind::io, "cannot write a temporary file for Graphviz");
  std::rewind(file.get());
  return file;
}

std::string content_of(std::FILE* file) {
  std::rewind(file);
  std::string content;
  std::array<char, 1 << 14> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file)) {
    content.append(block.data(), count);
  }
  return content;
}

pid_t start_dot(std::FILE* in, std::FILE* out) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(in), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::string program = "dot";
  std::string format = "-Tplain";
  const std::array<char*, 3> words{program.data(), format.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  require(error == 0, ErrorKind::io, "cannot start Graphviz's dot (",
          std::generic_category().message(error), "); install the package graphviz");
  return child;
}

}  // namespace

std::string run_dot(const std::string& graph) {
  const TemporaryFile in = file_holding(graph);
  const TemporaryFile out = file_holding({});
  const auto deadline = std::chrono::steady_clock::now() + longest_layout;
  const pid_t child = start_dot(in.get(), out.get());
  while (waitpid(child, nullptr, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  // A host program that ignores SIGCHLD loses the exit status, so success is told from the last
  // line.
  std::string plain = content_of(out.get());
  const ErrorKind kind =
      std::chrono::steady_clock::now() > deadline ? ErrorKind::limit : ErrorKind::io;
  require(plain.ends_with("stop\n"), kind,
          "Graphviz failed to lay out the graph, or took more than ", longest_layout.count(),
          " seconds; show a part of it with ", option("outputs"));
  return plain;
}

}  // namespace netlift::viewer
