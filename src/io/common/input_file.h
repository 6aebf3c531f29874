#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/decoder.h"

namespace netlift::io {

/// A file or a pipe, whose start can be looked at before it is read: a pipe cannot rewind.
/// A byte-order mark is passed over.
class InputFile : public std::streambuf {
 public:
  explicit InputFile(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  /// What is left of the block in hand.
  std::string_view unread() const { return {gptr(), egptr()}; }
  bool is_at_last_block() const { return file_.eof(); }
  /// From 0 to 1; 0 for a pipe.
  double progress() const;

  /// Takes the file as text in this encoding, and gives it as UTF-8. It comes before any reading.
  /// With no name, the bytes stay as they are.
  void decode_from(const std::string& encoding);

  /// All that is left. Fails past the limit of a file.
  std::string read_rest();

 private:
  // Several rows of even a flattened picture.
  static constexpr std::streamsize block_size = 4 << 20;

  void fill();
  void offer(char* bytes, std::size_t count);
  void skip_byte_order_mark();
  int_type underflow() override;

  std::string name_;
  std::ifstream file_;
  std::unique_ptr<char[]> block_ = std::make_unique_for_overwrite<char[]>(block_size);
  std::uint64_t size_ = 0;
  // The bytes of the file up to the start of the block in hand, and up to its end.
  std::uint64_t read_before_ = 0;
  std::uint64_t read_ = 0;
  std::optional<Decoder> decoder_;
  std::string decoded_;
};

}  // namespace netlift::io
