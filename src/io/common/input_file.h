#pragma once

#include <iconv.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace netlift::io {

/// The end of a message about text that is not UTF-8, which says how to name its encoding.
std::string encoding_advice();

/// Turns text into UTF-8, a block at a time.
class TextDecoder {
 public:
  /// Fails unless iconv knows an encoding of this name.
  explicit TextDecoder(std::string encoding);
  TextDecoder(const TextDecoder&) = delete;
  TextDecoder& operator=(const TextDecoder&) = delete;
  ~TextDecoder() { iconv_close(converter_); }

  /// If the block ends within a character, that character is returned with the next block.
  /// Fails at bytes that the encoding does not have.
  std::string decode(std::string_view block, bool is_last);

 private:
  std::string encoding_;
  iconv_t converter_;
  // The start of a character that the last block cut in two.
  std::string pending_;
  // How many bytes have been decoded, so that an error can give its position.
  std::uint64_t done_ = 0;
};

/// A file, a pipe or bytes in memory, read in large blocks. The first block can be looked at to
/// tell the format without consuming it, which matters because a pipe cannot rewind. A UTF-8
/// byte-order mark is skipped.
class InputFile : public std::streambuf {
 public:
  explicit InputFile(const std::filesystem::path& path);
  /// `bytes` must outlive this object.
  InputFile(std::string name, std::string_view bytes);

  const std::string& name() const { return name_; }
  /// The part of the current block that has not been read.
  std::string_view unread() const { return {gptr(), egptr()}; }
  bool is_at_last_block() const { return is_at_last_block_; }
  /// From 0 to 1; 0 for a pipe.
  double progress() const;

  /// Converts the file from this encoding to UTF-8 as it is read. Call this before reading
  /// anything. An empty name leaves the bytes as they are.
  void decode_from(const std::string& encoding);

  /// Everything that has not been read yet. Fails past Limits::file.
  std::string read_rest();

 private:
  // A table's layout is inferred from the first block, so that must hold several rows even if each
  // is a flattened picture.
  static constexpr std::streamsize block_size = 4 << 20;

  void read_block();
  void set_block(char* bytes, std::size_t count);
  void skip_byte_order_mark();
  int_type underflow() override;

  std::string name_;
  // Not open if the content is in memory.
  std::ifstream file_;
  // The part of the content in memory that is still to be copied into a block.
  std::string_view memory_;
  bool is_at_last_block_ = false;
  std::unique_ptr<char[]> block_ = std::make_unique_for_overwrite<char[]>(block_size);
  std::uint64_t size_ = 0;
  // The offsets in the file at which the current block starts and ends.
  std::uint64_t block_start_ = 0;
  std::uint64_t block_end_ = 0;
  std::optional<TextDecoder> decoder_;
  std::string decoded_;
};

}  // namespace netlift::io
