#include "base/files/staging.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <random>
#include <string>
#include <string_view>
#include <system_error>

#include "base/fail.h"

namespace netlift::files {
namespace {

namespace fs = std::filesystem;

// The paths of the folders that exist, for the signal handler. A handler cannot take a lock, so
// this is a fixed array of atomic slots. The command needs only a few. A program with more folders
// than slots loses nothing, because only the command installs the handler.
std::array<std::atomic<const char*>, 64> staging_paths;

void swap_slot(const char* from, const char* to) {
  for (std::atomic<const char*>& slot : staging_paths) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

// Removes a file or a whole folder with system calls alone, as a signal handler must.
void remove_tree(int parent, const char* name) {
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder >= 0) {
    alignas(dirent64) std::array<char, 2048> entries{};
    for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
      for (ssize_t at = 0; at < size;) {
        const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
        const std::string_view child = entry->d_name;
        if (child != "." && child != "..") remove_tree(folder, entry->d_name);
        at += entry->d_reclen;
      }
    }
    close(folder);
  }
  unlinkat(parent, name, folder >= 0 ? AT_REMOVEDIR : 0);
}

void clean_up_and_reraise(int signal) {
  for (const std::atomic<const char*>& slot : staging_paths) {
    if (const char* path = slot) remove_tree(AT_FDCWD, path);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// If a file has an access control list, its group bits are only the list's mask. Copying the bits
// without the list would therefore grant the group more than it had.
void copy_access_list(const fs::path& from, const fs::path& to) {
  const char* const name = "system.posix_acl_access";
  std::string list(1 << 16, '\0');
  const ssize_t size = getxattr(from.c_str(), name, list.data(), list.size());
  if (size > 0) {
    setxattr(to.c_str(), name, list.data(), size, 0);
  } else {
    removexattr(to.c_str(), name);
  }
}

}  // namespace

StagingFolder::StagingFolder(const fs::path& parent)
    : path_(parent / text(".netlift-", std::random_device()())) {
  swap_slot(nullptr, path_.c_str());
  if (mkdir(path_.c_str(), S_IRWXU) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  swap_slot(path_.c_str(), nullptr);
  fail(ErrorKind::io, "cannot write in ", parent.string(), ": ", cause);
}

StagingFolder::~StagingFolder() {
  remove_tree(AT_FDCWD, path_.c_str());
  swap_slot(path_.c_str(), nullptr);
}

void copy_access(const fs::path& other, const fs::path& file) {
  struct stat replaced {};
  if (stat(other.c_str(), &replaced) != 0) return;
  const bool keeps_group = chown(file.c_str(), replaced.st_uid, replaced.st_gid) == 0 ||
                           chown(file.c_str(), -1, replaced.st_gid) == 0;
  // If the group changes, it must not inherit the old group's rights. It gets those of "others".
  const mode_t group =
      keeps_group ? replaced.st_mode & S_IRWXG : (replaced.st_mode & S_IRWXO) << 3U;
  copy_access_list(other, file);
  chmod(file.c_str(), (replaced.st_mode & (S_IRWXU | S_IRWXO)) | group);
}

void move_into_place(const fs::path& file, const fs::path& place) {
  copy_access(place, file);
  std::error_code error;
  fs::rename(file, place, error);
  require(!error, ErrorKind::io, "cannot write ", place.string(), ": ", error.message());
}

void remove_staging_folders_on_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGXFSZ}) {
    // A signal that the parent chose to ignore, as nohup does, stays ignored.
    if (std::signal(signal, clean_up_and_reraise) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace netlift::files
