#include "formats/files/whole_file.h"

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>
#include <vector>

#include "formats/files/content.h"
#include "tensor/budget.h"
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
  if (!file) {
    const std::string cause = std::generic_category().message(errno);
    fail("cannot open the file: ", cause, nearest_file(path));
  }
  require(!fs::is_directory(path), "this is a folder, not a file");
  return file;
}

std::string read_stream(std::streambuf& source, std::uint64_t size,
                        std::optional<std::uint64_t> most_bytes) {
  const auto require_within_limit = [&](std::uint64_t bytes) {
    if (!most_bytes) return Budget::check(&Limits::file, bytes, "the file's size");
    require(bytes <= *most_bytes, "the file is larger than the limit of ", *most_bytes >> 20U,
            " MiB");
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

std::string read_file(const fs::path& path, std::uint64_t most_bytes) {
  std::ifstream file = open_file(path);
  return read_stream(*file.rdbuf(), fs::is_regular_file(path) ? fs::file_size(path) : 0,
                     most_bytes);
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
