#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/path.h"
#include "netlift/tensor.h"
#include "read/protobuf/large_fields.h"

// Each reader's .proto file lists only the fields that the reader uses, and other fields are
// skipped. Text fields are declared as `bytes`, because protobuf logs to stderr about a `string`
// that is not UTF-8.
namespace netlift::protobuf {

/// A compiled .proto file (a serialised FileDescriptorSet), which gives the text parser the fields'
/// names.
struct Schema {
  std::string_view descriptors;
};

/// Fills `message` from a file in the binary or the text encoding. `what` names it in errors.
/// If `large_fields` is given, large weights are listed there and not copied into the message.
void parse_file(const files::Path& path, std::string_view what, Schema schema,
                google::protobuf::MessageLite& message, LargeFields* large_fields = nullptr);

/// A tensor that takes ownership of raw little-endian elements, without a copy. Fails unless their
/// size matches the shape.
Tensor adopt_bytes(DType dtype, std::vector<std::int64_t> shape, std::string bytes);

}  // namespace netlift::protobuf
