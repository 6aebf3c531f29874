#include "read/protobuf/parse.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/message.h>
#include <google/protobuf/text_format.h>

#include <bit>
#include <climits>

#include "base/budget.h"
#include "base/fail.h"
#include "read/protobuf/peek.h"
#include "tensor/extents.h"

namespace netlift::protobuf {
namespace {

namespace pb = google::protobuf;

// The binary parser's own limit.
constexpr int deepest_nesting = 100;

// Without a collector the text parser logs, even about the fields that it was told to skip.
struct FirstError : pb::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int /*column*/, absl::string_view cause) override {
#else
  void AddError(int line, int /*column*/, const std::string& cause) override {
#endif
    if (message.empty()) message = text("line ", line + 1, ": ", std::string(cause));
  }

  std::string message;
};

// A tensor's elements, which count against the limit on memory for as long as they live.
class CountedBytes {
 public:
  explicit CountedBytes(std::string bytes)
      : bytes_(std::move(bytes)), account_(Budget::account_for(std::ssize(bytes_))) {
    if (account_) *account_ += std::ssize(bytes_);
  }
  CountedBytes(const CountedBytes&) = delete;
  CountedBytes& operator=(const CountedBytes&) = delete;
  ~CountedBytes() {
    if (account_) *account_ -= std::ssize(bytes_);
  }

  char* data() { return bytes_.data(); }

 private:
  std::string bytes_;
  Budget::Account account_;
};

const pb::Descriptor& describe(Schema schema, const std::string& type, pb::DescriptorPool& pool) {
  pb::FileDescriptorSet files;
  if (files.ParseFromString(std::string(schema.descriptors))) pool.BuildFile(files.file(0));
  const pb::Descriptor* descriptor = pool.FindMessageTypeByName(type);
  if (descriptor == nullptr) fail("the schema does not describe ", type);
  return *descriptor;
}

// The text parser needs reflection, which a lite message lacks.
std::string text_to_binary(pb::io::ZeroCopyInputStream& stream, std::string_view what,
                           Schema schema, const std::string& type) {
  pb::DescriptorPool pool;
  pb::DynamicMessageFactory factory;
  const std::unique_ptr<pb::Message> message(
      factory.GetPrototype(&describe(schema, type, pool))->New());
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.AllowPartialMessage(true);
  parser.SetRecursionLimit(deepest_nesting);
  if (!parser.Parse(&stream, message.get())) fail("the ", what, " is damaged: ", error.message);
  require(message->ByteSizeLong() < INT_MAX, "the ", what, " holds more than a protobuf's 2 GiB");
  return message->SerializePartialAsString();
}

}  // namespace

void parse_file(const files::Path& path, std::string_view what, Schema schema,
                pb::MessageLite& message) {
  const std::unique_ptr<std::istream> file = path.open();
  const std::uintmax_t size = path.size();
  require(size < INT_MAX, "the ", what, " has ", size, " bytes, but a protobuf holds under 2 GiB");
  file->ignore(static_cast<std::streamsize>(byte_order_mark_size(path)));
  pb::io::IstreamInputStream stream(file.get(), 1 << 16);
  const bool is_binary = first_text_field(start_of(path)).empty();
  // The message holds the weights before any is a tensor, so it has to fit too.
  if (is_binary) Budget::account_for(static_cast<std::int64_t>(size));
  const bool is_whole = is_binary ? message.ParsePartialFromZeroCopyStream(&stream)
                                  : message.ParsePartialFromString(text_to_binary(
                                        stream, what, schema, std::string(message.GetTypeName())));
  require(is_whole, "the ", what, " is damaged or cut short");
}

Tensor adopt_bytes(DType dtype, std::vector<std::int64_t> shape, std::string bytes) {
  static_assert(std::endian::native == std::endian::little);
  check_limits(dtype, shape);
  const std::size_t wanted = product(shape) * size_of(dtype);
  require(bytes.size() == wanted, "a tensor of ", dtype, " ", shape, " takes ", wanted,
          " bytes but has ", bytes.size());
  if (dtype == DType::boolean) {
    for (char& byte : bytes) byte = static_cast<char>(byte != 0);
  }
  // A short string lies inside its object, where it need not be aligned.
  if (bytes.capacity() < sizeof(std::string)) bytes.reserve(sizeof(std::string));
  const auto owner = std::make_shared<CountedBytes>(std::move(bytes));
  return Tensor::view(dtype, std::move(shape), owner->data(), owner);
}

}  // namespace netlift::protobuf
