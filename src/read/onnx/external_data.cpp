#include "read/onnx/external_data.h"

#include <charconv>

#include "base/fail.h"
#include "base/files/model_file.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

// Parses the "offset" or "length" entry, which ONNX stores as decimal text.
std::int64_t byte_count(const std::map<std::string, std::string>& entries, const std::string& key,
                        std::int64_t otherwise) {
  if (!entries.contains(key)) return otherwise;
  const std::string& digits = entries.at(key);
  std::int64_t count = -1;
  const char* end = digits.data() + digits.size();
  require(std::from_chars(digits.data(), end, count).ptr == end && count >= 0,
          "the external data's ", key, " is \"", digits, "\" but must be a number of bytes");
  return count;
}

}  // namespace

Constant read_external(const files::Path& model, const std::map<std::string, std::string>& entries,
                       DType dtype, std::vector<std::int64_t> shape) {
  require(entries.contains("location"), "the external data has no location");
  const std::string& location = entries.at("location");
  const files::Path path = files::companion(model, location);
  require(!path.empty(), files::kind_of_missing_part(model), "the external data \"", location,
          "\" is missing; put that file beside the model");
  check_limits(dtype, shape);
  const std::int64_t wanted = product(shape) * static_cast<std::int64_t>(size_of(dtype));
  const std::int64_t offset = byte_count(entries, "offset", 0);
  const std::int64_t length = byte_count(entries, "length", wanted);
  require(length == wanted, dtype, " ", shape, " takes ", wanted, " bytes but the length is ",
          length);
  const auto size = static_cast<std::int64_t>(path.size());
  require(offset <= size - length, "\"", location, "\" has ", size, " bytes, too few for ", length,
          " at offset ", offset, "; it may be cut short, or a Git LFS pointer");
  return Constant::from_file(dtype, std::move(shape), path.content().subrange(offset, length));
}

}  // namespace netlift::onnx
