#include "data/input_file.h"

#include "formats/files/whole_file.h"
#include "tensor/fail.h"

namespace netlift::data {

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path.string()), file_(files::open_file(path)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (std::filesystem::is_regular_file(path)) size_ = std::filesystem::file_size(path);
  fill();
  if (unread().starts_with(byte_order_mark)) gbump(byte_order_mark.size());
}

double InputFile::progress() const {
  return size_ == 0 ? 0 : static_cast<double>(read_ - unread().size()) / size_;
}

std::string InputFile::read_rest() { return files::read_stream(*this, size_); }

void InputFile::fill() {
  const std::streamsize count = file_.read(block_.get(), block_size).gcount();
  require(!file_.bad(), "the file cannot be read to its end");
  read_ += count;
  setg(block_.get(), block_.get(), block_.get() + count);
}

InputFile::int_type InputFile::underflow() {
  fill();
  return unread().empty() ? traits_type::eof() : traits_type::to_int_type(*gptr());
}

}  // namespace netlift::data
