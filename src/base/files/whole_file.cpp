#include "base/files/whole_file.h"

#include <cerrno>
#include <fstream>
#include <system_error>
#include <vector>

#include "base/budget.h"
#include "base/fail.h"
#include "base/files/model_file.h"
#include "base/files/staging.h"

namespace netlift::files {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write() {
  fail(ErrorKind::io, "cannot write the file: ", std::generic_category().message(errno));
}

// If `path` is a symbolic link, its target is replaced and the link is kept.
fs::path replaceable_target(const fs::path& path) {
  require(!path.empty(), "the path to write to is empty");
  fs::path target = fs::weakly_canonical(fs::absolute(path));
  require(!fs::exists(target) || fs::is_regular_file(target), ErrorKind::io,
          "this is not a plain file, so it is left alone");
  return target;
}

}  // namespace

std::ifstream open_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    const std::string cause = std::generic_category().message(errno);
    fail(ErrorKind::io, "cannot open the file: ", cause, nearest_file(path));
  }
  require(!fs::is_directory(path), ErrorKind::io, "this is a folder, not a file");
  return file;
}

std::string read_stream(std::streambuf& source, std::uint64_t size,
                        std::optional<std::uint64_t> max_bytes) {
  const auto require_within_limit = [&](std::uint64_t bytes) {
    if (!max_bytes) return Budget::check(&Limits::file, bytes, "the file's size");
    require(bytes <= *max_bytes, ErrorKind::limit, "the file is larger than the limit of ",
            *max_bytes >> 20U, " MiB");
  };
  require_within_limit(size);
  std::string content;
  content.reserve(size);
  std::vector<char> block(1 << 16);
  while (const std::streamsize count = source.sgetn(block.data(), std::ssize(block))) {
    require_within_limit(content.size() + count);
    content.append(block.data(), count);
  }
  return content;
}

std::string read_file(const fs::path& path, std::uint64_t max_bytes) {
  std::ifstream file = open_file(path);
  return read_stream(*file.rdbuf(), fs::is_regular_file(path) ? fs::file_size(path) : 0, max_bytes);
}

void require_replaceable(const fs::path& path) {
  const StagingFolder trial(replaceable_target(path).parent_path());
}

void replace_file_by_path(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  const fs::path target = replaceable_target(path);
  const StagingFolder folder(target.parent_path());
  const fs::path staged = folder.path() / "staged";
  write(staged);
  move_into_place(staged, target);
}

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  replace_file_by_path(path, [&](const fs::path& staged) {
    std::ofstream file(staged, std::ios::binary);
    if (!file) fail_to_write();
    write(file);
    file.close();
    if (!file) fail_to_write();
  });
}

}  // namespace netlift::files
