#include "read/protobuf/large_fields.h"

#include <google/protobuf/descriptor.h>

#include <istream>
#include <memory>
#include <set>
#include <utility>

#include "base/budget.h"
#include "base/fail.h"
#include "read/protobuf/wire_format.h"

namespace netlift::protobuf {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

void append_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 128; value /= 128) bytes += static_cast<char>(value % 128 + 128);
  bytes += static_cast<char>(value);
}

class LargeFieldFilter {
 public:
  LargeFieldFilter(const files::FileRange& file, LargeFields& fields)
      : file_(file), stream_(file.stream()), fields_(fields) {}

  // Appends the fields from the current position up to `end` to `copy`.
  bool copy_message(const Descriptor& type, std::uint64_t end, int depth, std::string& copy) {
    std::set<std::uint64_t> seen;
    std::set<std::uint64_t> moved;
    while (position_ < end) {
      std::uint64_t tag = 0;
      std::uint64_t value = 0;
      if (!read_varint(end, tag) || moved.contains(tag / 8)) return false;
      const bool has_varint = tag % 8 == varint || tag % 8 == delimited;
      if (has_varint ? !read_varint(end, value) : tag % 8 != fixed32 && tag % 8 != fixed64) {
        return false;
      }
      const std::uint64_t size = payload_size(tag, value);
      if (size > end - position_) return false;

      const FieldDescriptor* field = type.FindFieldByNumber(static_cast<int>(tag / 8));
      const bool is_first = field != nullptr && seen.insert(tag / 8).second;
      const bool is_large = field != nullptr && size >= min_large_field_bytes;
      if (is_large && field->message_type() != nullptr) {
        std::string inner;
        if (depth == max_nesting ||
            !copy_message(*field->message_type(), position_ + size, depth + 1, inner)) {
          return false;
        }
        append_varint(copy, tag);
        append_varint(copy, inner.size());
        copy += inner;
      } else if (is_large && is_first && move_out(*field, size, copy)) {
        moved.insert(tag / 8);
      } else {
        append_varint(copy, tag);
        if (has_varint) append_varint(copy, value);
        copy_bytes(size, copy);
      }
    }
    return true;
  }

 private:
  // The bytes that follow a field's tag and its varint, if it has one.
  static std::uint64_t payload_size(std::uint64_t tag, std::uint64_t value) {
    switch (tag % 8) {
      case delimited: return value;
      case fixed32: return 4;
      case fixed64: return 8;
      default: return 0;
    }
  }

  bool read_varint(std::uint64_t end, std::uint64_t& value) {
    for (unsigned shift = 0; shift < 64 && position_ < end; shift += 7) {
      const std::uint64_t byte = stream_->rdbuf()->sbumpc();
      ++position_;
      value |= byte % 128 << shift;
      if (byte < 128) return true;
    }
    return false;
  }

  void copy_bytes(std::uint64_t size, std::string& copy) {
    if (size >= min_large_field_bytes) Budget::account_for(static_cast<std::int64_t>(size));
    copy.resize(copy.size() + size);
    stream_->read(&copy[copy.size() - size], static_cast<std::streamsize>(size));
    position_ += size;
  }

  // Skips the field's value and appends its companion instead. Returns false if it has none.
  bool move_out(const FieldDescriptor& field, std::uint64_t size, std::string& copy) {
    const FieldDescriptor* companion =
        field.containing_type()->FindFieldByName(std::string(field.name()) + "_in_file");
    if (companion == nullptr) return false;
    append_varint(copy, static_cast<std::uint64_t>(companion->number()) * 8 + varint);
    append_varint(copy, fields_.add(file_.subrange(position_, size)));
    position_ += size;
    stream_->seekg(static_cast<std::streamoff>(position_));
    return true;
  }

  const files::FileRange& file_;
  std::unique_ptr<std::istream> stream_;
  std::uint64_t position_ = 0;
  LargeFields& fields_;
};

}  // namespace

std::uint64_t LargeFields::add(files::FileRange value) {
  values_.push_back(std::move(value));
  return values_.size();
}

const files::FileRange& LargeFields::at(std::uint64_t number) const {
  require(number - 1 < values_.size(), "a tensor is damaged");
  return values_[number - 1];
}

std::optional<std::string> without_large_fields(const files::FileRange& message,
                                                const Descriptor& type, LargeFields& fields) {
  std::string copy;
  if (!LargeFieldFilter(message, fields).copy_message(type, message.size(), 0, copy)) return {};
  return copy;
}

}  // namespace netlift::protobuf
