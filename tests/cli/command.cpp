#include "cli/command.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "base/fail.h"
#include "support/scratch.h"

namespace netlift::test {

Outcome run_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), NETLIFT_COMMAND);
  std::vector<char*> words(arguments.size() + 1);
  for (std::size_t index = 0; index < arguments.size(); ++index)
    words[index] = arguments[index].data();

  const Scratch scratch;
  const std::string out = scratch.write("out", "");
  const std::string err = scratch.write("err", "");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);

  int status = 0;
  require(error == 0 && waitpid(child, &status, 0) == child, "cannot run ", arguments[0]);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, content_of(out), content_of(err)};
}

std::string output_of(const std::vector<std::string>& words, int status) {
  const Outcome outcome = run_command(words);
  EXPECT_EQ(outcome.status, status) << outcome.err;
  return outcome.out;
}

std::string refusal(const std::vector<std::string>& words) {
  const Outcome outcome = run_command(words);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.out, "");
  return outcome.err;
}

std::string write_model(const std::string& path, const std::string& shape, const std::string& layer,
                        const std::string& settings) {
  std::ofstream(path) << R"({"class_name": "Sequential", "keras_version": "2.15.0", "config": )"
                      << R"({"name": "s", "layers": [{"class_name": ")" << layer
                      << R"(", "config": {"name": "y", "batch_input_shape": )" << shape << ", "
                      << settings << "}}]}}";
  return path;
}

}  // namespace netlift::test
