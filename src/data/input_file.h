#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>

namespace netlift::data {

/// A file or a pipe, whose start can be looked at before it is read: a pipe cannot rewind.
/// A byte-order mark of UTF-8 is passed over.
class InputFile : public std::streambuf {
 public:
  explicit InputFile(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  /// What is left of the block in hand.
  std::string_view unread() const { return {gptr(), egptr()}; }
  bool is_at_last_block() const { return file_.eof(); }
  /// From 0 to 1; 0 for a pipe.
  double progress() const;

  /// All that is left. Fails past the limit of a file.
  std::string read_rest();

 private:
  // Several rows of even a flattened picture.
  static constexpr std::streamsize block_size = 4 << 20;

  void fill();
  int_type underflow() override;

  std::string name_;
  std::ifstream file_;
  std::unique_ptr<char[]> block_ = std::make_unique_for_overwrite<char[]>(block_size);
  std::uint64_t size_ = 0;
  std::uint64_t read_ = 0;
};

}  // namespace netlift::data
