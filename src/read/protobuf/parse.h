#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/path.h"
#include "netlift/tensor.h"

// A schema lists only the fields that its reader uses; the others are skipped. It declares text as
// `bytes`, because protobuf logs about a `string` that is not UTF-8.
namespace netlift::protobuf {

/// A .proto file as a FileDescriptorSet, from which the text encoding learns the fields' names.
struct Schema {
  std::string_view descriptors;
};

/// Fills `message` from a file in the binary or the text encoding. `what` names it in errors.
void parse_file(const files::Path& path, std::string_view what, Schema schema,
                google::protobuf::MessageLite& message);

/// A tensor that takes over a field of raw little-endian elements. Fails unless they fill it.
Tensor adopt_bytes(DType dtype, std::vector<std::int64_t> shape, std::string bytes);

}  // namespace netlift::protobuf
