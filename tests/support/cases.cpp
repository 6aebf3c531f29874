#include "support/cases.h"

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "io/load.h"

namespace netlift::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

// The environment can name a folder of cases that are too large to keep with the fixtures.
fs::path root() {
  const char* other = std::getenv("NETLIFT_FIXTURES");
  return other != nullptr ? other : NETLIFT_FIXTURES;
}

std::vector<std::string> find_cases() {
  std::vector<std::string> names;
  for (const fs::path& path : fs::recursive_directory_iterator(root())) {
    if (path.filename() != "case.json") continue;
    names.push_back(path.parent_path().lexically_relative(root()).generic_string());
  }
  std::ranges::sort(names);
  return names;
}

RecordedRun read_call(const fs::path& folder, const Json& call) {
  const auto arrays = [&](const char* key) {
    std::vector<NamedTensor> tensors;
    for (const auto& item : call.at(key).items()) {
      tensors.push_back(
          {item.key(), std::get<Tensor>(io::load(folder / item.value().get<std::string>()))});
    }
    return tensors;
  };
  return {arrays("inputs"), arrays("outputs")};
}

}  // namespace

std::vector<std::string> case_names() {
  // CTest starts a program once for each test, and each start lists the cases for every suite.
  static const std::vector<std::string> names = find_cases();
  return names;
}

Case read_case(const std::string& name) {
  const fs::path folder = root() / name;
  const Json json = Json::parse(std::ifstream(folder / "case.json"));
  Case result{folder / json.at("model").get<std::string>(), {}, json.value("tolerance", 1e-4)};
  if (json.contains("weights"))
    result.options.weights = folder / json["weights"].get<std::string>();
  if (json.contains("replace")) json["replace"].get_to(result.options.replacements);

  for (const Json& call : json.value("calls", Json::array({json}))) {
    result.calls.push_back(read_call(folder, call));
  }
  if (json.contains("after_reset")) {
    result.calls.emplace_back(read_call(folder, json["after_reset"])).follows_reset = true;
  }
  if (json.value("select_outputs", false)) {
    for (const NamedTensor& output : result.calls[0].outputs) {
      result.options.outputs.push_back(output.name);
    }
  }
  return result;
}

}  // namespace netlift::test
