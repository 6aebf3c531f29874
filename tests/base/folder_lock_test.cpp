#include "base/files/folder_lock.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/scratch.h"

namespace netlift::files {
namespace {

TEST(FolderLock, DoesNotStayWithAForkedChild) {
  const test::Scratch scratch;
  pid_t child = 0;
  {
    const FolderLock first(scratch.folder());
    child = fork();
    if (child == 0) _exit(pause());
  }
  ASSERT_GT(child, 0);
  const FolderLock second(scratch.folder(), [&] {
    ADD_FAILURE() << "the child holds the lock";
    kill(child, SIGKILL);
  });
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace netlift::files
