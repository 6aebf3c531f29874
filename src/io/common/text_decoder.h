#pragma once

#include <iconv.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace netlift::io {

/// How a message about text that is not UTF-8 ends.
inline constexpr std::string_view encoding_advice =
    "; name its encoding, as in --encoding utf-16 or --encoding windows-1252";

/// Turns text into UTF-8, a block at a time.
class Decoder {
 public:
  /// Fails unless iconv knows an encoding of this name.
  explicit Decoder(std::string encoding);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { iconv_close(converter_); }

  /// A character that the block cuts in two comes with the next one.
  /// Fails at bytes that the encoding does not have.
  std::string decode(std::string_view block, bool is_last);

 private:
  std::string encoding_;
  iconv_t converter_;
  std::string pending_;
  std::uint64_t done_ = 0;
};

}  // namespace netlift::io
