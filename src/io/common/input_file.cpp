#include "io/input_file.h"

#include "base/fail.h"
#include "base/files/whole_file.h"

namespace netlift::io {

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path.string()), file_(files::open_file(path)) {
  if (std::filesystem::is_regular_file(path)) size_ = std::filesystem::file_size(path);
  fill();
  skip_byte_order_mark();
}

double InputFile::progress() const {
  if (size_ == 0 || eback() == egptr()) return size_ == 0 ? 0 : 1;
  const double share_of_block = static_cast<double>(gptr() - eback()) / (egptr() - eback());
  return (read_before_ + share_of_block * (read_ - read_before_)) / size_;
}

void InputFile::decode_from(const std::string& encoding) {
  if (encoding.empty()) return;
  decoder_.emplace(encoding);
  offer(gptr(), unread().size());
  skip_byte_order_mark();
}

std::string InputFile::read_rest() { return files::read_stream(*this, size_); }

void InputFile::fill() {
  const std::streamsize count = file_.read(block_.get(), block_size).gcount();
  require(!file_.bad(), "the file cannot be read to its end");
  read_before_ = read_;
  read_ += count;
  offer(block_.get(), count);
}

void InputFile::offer(char* bytes, std::size_t count) {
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
  while (unread().empty() && !is_at_last_block()) fill();
  return unread().empty() ? traits_type::eof() : traits_type::to_int_type(*gptr());
}

}  // namespace netlift::io
