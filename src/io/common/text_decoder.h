#pragma once

#include <iconv.h>

#include <cstdint>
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

}  // namespace netlift::io
