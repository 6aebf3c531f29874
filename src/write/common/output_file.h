#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include "base/fail.h"

namespace netlift::write {

/// A file that is being written. A failed write is reported by `close`.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path)
      : path_(std::move(path)), stream_(path_, std::ios::binary) {}

  const std::filesystem::path& path() const { return path_; }
  std::ostream& stream() { return stream_; }
  /// The bytes that were appended.
  std::size_t size() const { return size_; }

  void append(std::string_view bytes) {
    stream_.write(bytes.data(), std::ssize(bytes));
    size_ += bytes.size();
  }

  std::filesystem::path close() {
    stream_.close();
    require(!stream_.fail(), ErrorKind::io, "cannot write ", path_.filename().string(), ": ",
            std::generic_category().message(errno));
    return path_;
  }

 private:
  std::filesystem::path path_;
  std::ofstream stream_;
  std::size_t size_ = 0;
};

}  // namespace netlift::write
