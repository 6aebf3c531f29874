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
#include "read/protobuf/wire_format.h"
#include "tensor/extents.h"

namespace netlift::protobuf {
namespace {

namespace pb = google::protobuf;

// Keeps the text parser's first error. Without a collector the parser logs to stderr, even about
// the unknown fields that it was told to skip.
struct FirstErrorCollector : pb::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int /*column*/, absl::string_view cause) override {
#else
  void AddError(int line, int /*column*/, const std::string& cause) override {
#endif
    if (message.empty()) message = text("line ", line + 1, ": ", std::string(cause));
  }

  std::string message;
};

// Owns a tensor's elements, and counts them against the memory limit for as long as it lives.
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
  if (descriptor == nullptr) fail(ErrorKind::internal, "the schema does not describe ", type);
  return *descriptor;
}

// The text parser needs reflection, which our lite messages lack. So text is parsed into a dynamic
// message and serialised again as binary.
std::string text_to_binary(const files::FileRange& file, std::string_view what, Schema schema,
                           const std::string& type) {
  pb::DescriptorPool pool;
  pb::DynamicMessageFactory factory;
  const std::unique_ptr<pb::Message> message(
      factory.GetPrototype(&describe(schema, type, pool))->New());
  FirstErrorCollector error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.AllowPartialMessage(true);
  // The text parser has no limit on nesting unless it is given one.
  parser.SetRecursionLimit(max_nesting);
  const std::unique_ptr<std::istream> source = file.stream();
  pb::io::IstreamInputStream stream(source.get());
  if (!parser.Parse(&stream, message.get())) fail("the ", what, " is damaged: ", error.message);
  require(message->ByteSizeLong() < INT_MAX, ErrorKind::limit, "the ", what,
          " holds more than a protobuf's 2 GiB");
  return message->SerializePartialAsString();
}

// Building the descriptors takes about as long as parsing a file of this size, so a smaller file is
// parsed whole.
constexpr std::uint64_t min_filtered_bytes = 256 << 10;

bool parse_binary(const files::FileRange& file, Schema schema, pb::MessageLite& message,
                  LargeFields* large_fields) {
  if (large_fields != nullptr && file.size() >= min_filtered_bytes) {
    pb::DescriptorPool pool;
    const pb::Descriptor& type = describe(schema, std::string(message.GetTypeName()), pool);
    if (const std::optional<std::string> rest = without_large_fields(file, type, *large_fields)) {
      Budget::account_for(std::ssize(*rest));
      return message.ParsePartialFromString(*rest);
    }
  }
  // The parsed message is about as large as the file, and exists before any tensor is counted.
  Budget::account_for(static_cast<std::int64_t>(file.size()));
  return message.ParsePartialFromIstream(file.stream().get());
}

}  // namespace

void parse_file(const files::Path& path, std::string_view what, Schema schema,
                pb::MessageLite& message, LargeFields* large_fields) {
  const files::FileRange whole = path.content();
  require(whole.size() < INT_MAX, ErrorKind::limit, "the ", what, " has ", whole.size(),
          " bytes, but a protobuf holds under 2 GiB");
  const std::size_t mark = byte_order_mark_size(path);
  const files::FileRange file = whole.subrange(mark, whole.size() - mark);
  const bool is_parsed = first_text_field(start_of(path)).empty()
                             ? parse_binary(file, schema, message, large_fields)
                             : message.ParsePartialFromString(text_to_binary(
                                   file, what, schema, std::string(message.GetTypeName())));
  require(is_parsed, "the ", what, " is damaged or cut short");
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
  // A short std::string keeps its bytes inside the object, where they may be misaligned. Reserving
  // moves them to the heap.
  if (bytes.capacity() < sizeof(std::string)) bytes.reserve(sizeof(std::string));
  const auto owner = std::make_shared<CountedBytes>(std::move(bytes));
  return Tensor::view(dtype, std::move(shape), owner->data(), owner);
}

}  // namespace netlift::protobuf
