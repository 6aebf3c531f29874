#include "base/files/checked_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "base/allocate.h"
#include "base/fail.h"
#include "base/host.h"

namespace netlift::files {
namespace {

using std::chrono::nanoseconds;

// The bytes that one checksum covers. Even the shortest read has to fetch a whole block.
constexpr std::uint64_t block_bytes = 16 << 10;
// The most that one system call reads, so that the bytes are still in cache when they are hashed.
constexpr std::uint64_t chunk_bytes = 16 * block_bytes;

// A file that was written this recently may be in the middle of being copied.
constexpr std::chrono::seconds recently(1);
// Longer than the usual gap between two writes of a copy, and than a tick of the kernel's clock.
constexpr std::chrono::milliseconds quiet_time(5);

// The descriptors that all CheckedFiles hold.
std::atomic<std::uint64_t> descriptor_count = 0;

// Most descriptors are left to the host program. The ceiling is for hosts that call select(), which
// cannot take a descriptor above 1023.
std::uint64_t max_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min<std::uint64_t>(limit.rlim_cur / 4, 512);
}

nanoseconds since_epoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

std::uint64_t checksum_of_block(std::span<const std::byte> bytes, std::uint64_t start) {
  return XXH3_64bits(&bytes[start], std::min<std::uint64_t>(block_bytes, bytes.size() - start));
}

[[noreturn]] void fail_with_errno(std::string_view action, const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorKind::io, "cannot ", action, " ", path.string(), ": ", cause);
}

}  // namespace

class CheckedFile::Descriptor {
 public:
  // O_NONBLOCK keeps a named pipe from hanging the call. It has no effect on a plain file.
  explicit Descriptor(const std::filesystem::path& path)
      : number_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (number_ < 0) fail_with_errno("open", path);
    ++descriptor_count;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    close(number_);
    --descriptor_count;
  }

  int number() const { return number_; }

  struct stat status() const {
    struct stat result {};
    fstat(number_, &result);
    return result;
  }

 private:
  int number_;
};

CheckedFile::CheckedFile(std::filesystem::path path, std::uint64_t max_copied_bytes)
    : path_(std::move(path)), descriptor_(std::make_unique<Descriptor>(path_)) {
  const struct stat before = descriptor_->status();
  require(S_ISREG(before.st_mode), ErrorKind::io, path_.string(), " is not a plain file");
  size_ = before.st_size;
  if (size_ <= max_copied_bytes || descriptor_count > max_descriptors()) {
    copy_ = allocate(before.st_size);
  }
  checksums_ = read_checksums();

  // The modification time misses a writer that is between two writes, or inside one long write. So
  // a file that was just written is given a moment, and read again.
  const nanoseconds age =
      std::chrono::system_clock::now().time_since_epoch() - since_epoch(before.st_ctim);
  if (size_ > block_bytes && std::chrono::abs(age) < recently) {
    std::this_thread::sleep_for(quiet_time - std::max(age, nanoseconds(0)));
    require_unchanged(read_checksums() == checksums_);
  }
  const struct stat after = descriptor_->status();
  require_unchanged(after.st_size == before.st_size &&
                    since_epoch(after.st_mtim) == since_epoch(before.st_mtim));
  if (copy_) descriptor_.reset();
}

CheckedFile::~CheckedFile() = default;

// Reads the whole file, into `copy_` if there is one.
std::vector<std::uint64_t> CheckedFile::read_checksums() {
  std::vector<std::byte> buffer(copy_ ? 0 : chunk_bytes);
  std::vector<std::uint64_t> checksums;
  for (std::uint64_t offset = 0; offset < size_; offset += chunk_bytes) {
    Host::poll();
    const std::span chunk(copy_ ? copy_.get() + offset : buffer.data(),
                          std::min(chunk_bytes, size_ - offset));
    read_unchecked(offset, chunk);
    for (std::uint64_t start = 0; start < chunk.size(); start += block_bytes) {
      checksums.push_back(checksum_of_block(chunk, start));
    }
  }
  return checksums;
}

void CheckedFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  if (copy_) {
    std::copy_n(copy_.get() + offset, bytes.size(), bytes.begin());
    return;
  }
  while (!bytes.empty()) {
    const std::uint64_t skipped = offset % block_bytes;
    std::uint64_t count = std::min(chunk_bytes, bytes.size() / block_bytes * block_bytes);
    if (skipped == 0 && count > 0) {
      read_blocks(offset, bytes.first(count));
    } else {
      // Only a part of this block is wanted, but its checksum covers all of it.
      std::array<std::byte, block_bytes> block;
      const std::uint64_t start = offset - skipped;
      read_blocks(start, std::span(block).first(std::min(block_bytes, size_ - start)));
      count = std::min<std::uint64_t>(bytes.size(), block_bytes - skipped);
      std::copy_n(&block[skipped], count, bytes.begin());
    }
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void CheckedFile::read_blocks(std::uint64_t offset, std::span<std::byte> blocks) const {
  read_unchecked(offset, blocks);
  for (std::uint64_t start = 0; start < blocks.size(); start += block_bytes) {
    require_unchanged(checksum_of_block(blocks, start) ==
                      checksums_[(offset + start) / block_bytes]);
  }
}

// pread uses no file position, so threads and forked children can share the descriptor.
void CheckedFile::read_unchecked(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(descriptor_->number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_errno("read", path_);
    require_unchanged(count > 0);
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void CheckedFile::require_unchanged(bool is_unchanged) const {
  if (is_unchanged) return;
  fail(ErrorKind::io, path_.string(),
       " has changed since it was opened; load the model again, and update a file that is in use "
       "by renaming the new one over it");
}

}  // namespace netlift::files
