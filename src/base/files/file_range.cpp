#include "base/files/file_range.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/allocate.h"
#include "base/fail.h"
#include "base/files/checked_file.h"

namespace netlift::files {
namespace {

class RangeStream : private std::streambuf, public std::istream {
 public:
  explicit RangeStream(FileRange range) : std::istream(this), range_(std::move(range)) {
    exceptions(badbit);
  }

 private:
  int underflow() override {
    const std::uint64_t count = std::min<std::uint64_t>(buffer_.size(), range_.size() - end_);
    if (count == 0) return std::char_traits<char>::eof();
    range_.read(end_, std::as_writable_bytes(std::span(buffer_).first(count)));
    setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
    end_ += count;
    return std::char_traits<char>::to_int_type(buffer_[0]);
  }

  std::streampos seekoff(std::streamoff offset, seekdir from, openmode which) override {
    const std::uint64_t current = end_ - (egptr() - gptr());
    const std::uint64_t origin = from == beg ? 0 : from == cur ? current : range_.size();
    return seekpos(static_cast<std::streamoff>(origin) + offset, which);
  }

  std::streampos seekpos(std::streampos place, openmode /*which*/) override {
    if (place < 0 || std::cmp_greater(std::streamoff(place), range_.size())) return -1;
    const std::streamoff before_end = static_cast<std::streamoff>(end_) - place;
    if (before_end >= 0 && before_end <= egptr() - eback()) {
      setg(eback(), egptr() - before_end, egptr());
    } else {
      setg(nullptr, nullptr, nullptr);
      end_ = place;
    }
    return place;
  }

  FileRange range_;
  std::array<char, 32 << 10> buffer_;
  // The position in the range at which the buffered bytes end.
  std::uint64_t end_ = 0;
};

}  // namespace

FileRange::FileRange(std::shared_ptr<const CheckedFile> file)
    : file_(std::move(file)), size_(file_->size()) {}

FileRange::FileRange(FileContent content)
    : memory_(std::move(content)), size_(memory_.bytes.size()) {}

void FileRange::require_inside(std::uint64_t offset, std::uint64_t size) const {
  require(offset <= size_ && size <= size_ - offset, "the file is cut short: it has ", size_,
          " bytes, too few for ", size, " at offset ", offset);
}

FileRange FileRange::subrange(std::uint64_t offset, std::uint64_t size) const {
  require_inside(offset, size);
  FileRange part = *this;
  part.offset_ += offset;
  part.size_ = size;
  return part;
}

void FileRange::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  require_inside(offset, bytes.size());
  if (file_) return file_->read(offset_ + offset, bytes);
  std::ranges::copy(memory_.bytes.subspan(offset_ + offset, bytes.size()), bytes.begin());
}

FileContent FileRange::content() const {
  if (!file_) return {memory_.bytes.subspan(offset_, size_), memory_.owner};
  if (file_->copy() != nullptr) return {{file_->copy() + offset_, size_}, file_};
  const std::shared_ptr<std::byte> bytes = allocate(static_cast<std::int64_t>(size_));
  read(0, {bytes.get(), size_});
  return {{bytes.get(), size_}, bytes};
}

std::string FileRange::string() const {
  std::string bytes(size_, '\0');
  read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::unique_ptr<std::istream> FileRange::stream() const {
  return std::make_unique<RangeStream>(*this);
}

}  // namespace netlift::files
