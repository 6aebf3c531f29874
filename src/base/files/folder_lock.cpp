#include "base/files/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "base/fail.h"

namespace netlift::files {

FolderLock::FolderLock(const std::filesystem::path& folder,
                       const std::function<void()>& before_waiting)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    const std::string cause = std::generic_category().message(errno);
    fail(ErrorKind::io, "cannot open the folder ", folder.string(), ": ", cause);
  }
  // Some network file systems do not support locks. The work then goes ahead without one.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  if (before_waiting) before_waiting();
  while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) continue;
}

FolderLock::~FolderLock() {
  // Closing alone would leave the lock with any child that another thread has forked meanwhile.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

}  // namespace netlift::files
