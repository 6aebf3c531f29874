#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "read/caffe2/net.h"

namespace netlift::caffe2 {

std::map<std::string, Fact> read_value_info(const files::Path& path) {
  using Entry = std::pair<std::int64_t, std::vector<std::int64_t>>;
  std::map<std::string, Entry> entries;
  // nlohmann::json would silently truncate a fraction, and wrap a number that is too large.
  const auto check = [&](int, nlohmann::json::parse_event_t, const nlohmann::json& value) {
    if (value.is_number() && (value.is_number_float() || value.get<double>() >= 0x1p63)) {
      fail(path.string(), " has ", value.dump(), " in place of a whole number of 64 bits");
    }
    return true;
  };
  try {
    nlohmann::json::parse(*path.open(), check).get_to(entries);
  } catch (const nlohmann::json::exception&) {
    fail(path.string(), R"( must look like {"data": [1, [1, 3, 224, 224]]})");
  }
  std::map<std::string, Fact> inputs;
  for (const auto& [name, entry] : entries) {
    require(entry.second.size() <= Tensor::max_rank, path.string(), " gives \"", name,
            "\" more than ", Tensor::max_rank, " axes");
    std::vector<Dim> dims;
    for (const std::int64_t size : entry.second) dims.push_back(size < 0 ? Dim::unknown() : size);
    inputs[name] = {dtype_numbered(entry.first), dims};
  }
  return inputs;
}

}  // namespace netlift::caffe2
