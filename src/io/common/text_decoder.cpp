#include "io/common/text_decoder.h"

#include <array>
#include <cerrno>
#include <utility>

#include "base/fail.h"
#include "base/option.h"

namespace netlift::io {

std::string encoding_advice() {
  return text("; name its encoding, as in ", option("encoding", "utf-16"), " or ",
              option("encoding", "windows-1252"));
}

TextDecoder::TextDecoder(std::string encoding)
    : encoding_(std::move(encoding)), converter_(iconv_open("UTF-8", encoding_.c_str())) {
  require(
      reinterpret_cast<std::intptr_t>(converter_) != -1, "there is no encoding named \"", encoding_,
      "\"; common ones are utf-16, utf-16le, windows-1252 and latin1, and `iconv -l` lists all");
}

std::string TextDecoder::decode(std::string_view block, bool is_last) {
  pending_ += block;
  char* in = pending_.data();
  std::size_t in_left = pending_.size();
  std::string decoded;
  std::array<char, 1 << 14> part{};
  for (bool is_done = false; !is_done;) {
    // A last call with no input makes iconv give up what it holds back, such as a letter that a
    // combining accent might have followed.
    const bool flushes = is_last && in_left == 0;
    char* out = part.data();
    std::size_t out_left = part.size();
    const std::size_t result =
        iconv(converter_, flushes ? nullptr : &in, &in_left, &out, &out_left);
    const int error = result == static_cast<std::size_t>(-1) ? errno : 0;
    decoded.append(part.data(), out);
    require(error != EILSEQ && (error != EINVAL || !is_last), "the text is not ", encoding_,
            " at byte ", done_ + pending_.size() - in_left);
    is_done = error != E2BIG && (flushes || !is_last);
  }
  done_ += pending_.size() - in_left;
  pending_.erase(0, pending_.size() - in_left);
  return decoded;
}

}  // namespace netlift::io
