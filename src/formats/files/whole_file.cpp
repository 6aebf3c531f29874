#include "formats/files/whole_file.h"

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>
#include <vector>

#include "tensor/fail.h"

namespace netlift::files {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to(std::string_view verb) {
  fail("cannot ", verb, " the file: ", std::generic_category().message(errno));
}

}  // namespace

std::ifstream open_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_to("open");
  require(!fs::is_directory(path), "this is a folder, not a file");
  return file;
}

std::string read_file(const fs::path& path, std::uint64_t most_bytes) {
  std::ifstream file = open_file(path);
  const auto require_within_limit = [&](std::uint64_t size) {
    require(size <= most_bytes, "the file is larger than the limit of ", most_bytes >> 20U, " MiB");
  };
  std::string content;
  if (fs::is_regular_file(path)) {
    require_within_limit(fs::file_size(path));
    content.reserve(fs::file_size(path));
  }
  std::vector<char> block(1 << 16);
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    require_within_limit(content.size() + file.gcount());
    content.append(block.data(), file.gcount());
  }
  if (file.bad()) fail_to("read");
  return content;
}

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  // Through a symbolic link it is the target that is replaced.
  const fs::path target = fs::weakly_canonical(path);
  const bool exists = fs::exists(target);
  require(!exists || fs::is_regular_file(target), "this is not a plain file, so it is left alone");
  const fs::path temporary = target.parent_path() / text(".netlift-", std::random_device()());
  std::ofstream file(temporary, std::ios::binary);
  if (!file) fail_to("write");
  try {
    if (exists) fs::permissions(temporary, fs::status(target).permissions());
    write(file);
    file.close();
    if (!file) fail_to("write");
    fs::rename(temporary, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw;
  }
}

}  // namespace netlift::files
