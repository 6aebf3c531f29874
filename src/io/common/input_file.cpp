#include "io/common/input_file.h"

#include <array>
#include <cerrno>
#include <utility>

#include "base/fail.h"
#include "base/files/whole_file.h"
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

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path.string()), file_(files::open_file(path)) {
  if (std::filesystem::is_regular_file(path)) size_ = std::filesystem::file_size(path);
  read_block();
  skip_byte_order_mark();
}

InputFile::InputFile(std::string name, std::string_view bytes)
    : name_(std::move(name)), memory_(bytes), size_(bytes.size()) {
  read_block();
  skip_byte_order_mark();
}

double InputFile::progress() const {
  if (size_ == 0 || eback() == egptr()) return size_ == 0 ? 0 : 1;
  const double share_of_block = static_cast<double>(gptr() - eback()) / (egptr() - eback());
  return (block_start_ + share_of_block * (block_end_ - block_start_)) / size_;
}

void InputFile::decode_from(const std::string& encoding) {
  if (encoding.empty()) return;
  decoder_.emplace(encoding);
  set_block(gptr(), unread().size());
  skip_byte_order_mark();
}

std::string InputFile::read_rest() { return files::read_stream(*this, size_); }

void InputFile::read_block() {
  std::streamsize count = 0;
  if (file_.is_open()) {
    count = file_.read(block_.get(), block_size).gcount();
    require(!file_.bad(), ErrorKind::io, "the file cannot be read to its end");
  } else {
    count = static_cast<std::streamsize>(memory_.copy(block_.get(), block_size));
    memory_.remove_prefix(count);
  }
  is_at_last_block_ = count < block_size;
  block_start_ = block_end_;
  block_end_ += count;
  set_block(block_.get(), count);
}

void InputFile::set_block(char* bytes, std::size_t count) {
  if (decoder_) {
    decoded_ = decoder_->decode({bytes, count}, is_at_last_block());
    bytes = decoded_.data();
    count = decoded_.size();
  }
  setg(bytes, bytes, bytes + count);
}

void InputFile::skip_byte_order_mark() {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (unread().starts_with(byte_order_mark)) gbump(byte_order_mark.size());
}

InputFile::int_type InputFile::underflow() {
  while (unread().empty() && !is_at_last_block()) read_block();
  return unread().empty() ? traits_type::eof() : traits_type::to_int_type(*gptr());
}

}  // namespace netlift::io
