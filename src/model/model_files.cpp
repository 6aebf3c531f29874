#include "model/model_files.h"

#include <algorithm>

#include "base/fail.h"

namespace netlift {
namespace {

namespace fs = std::filesystem;

// The path without dots or a trailing slash.
fs::path normalized(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool is_under(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// Turns absolute paths into the relative names of ModelFiles. A file in the model's folder, or
// beside its file, is named relative to the model's parent. Weights from anywhere else go into a
// folder "weights", which gets underscores until its name is free.
class RelativeNames {
 public:
  explicit RelativeNames(const DiskSource& source)
      : model_(normalized(source.model)), weights_(normalized(source.weights)) {
    model_folder_ = source.files.contents().contains(source.model) ? model_.parent_path() : model_;
    const auto takes_the_name = [&](const auto& file) {
      return is_under(normalized(file.first), model_.parent_path() / weights_folder_) &&
             is_under(normalized(file.first), model_folder_);
    };
    while (std::ranges::any_of(source.files.contents(), takes_the_name)) weights_folder_ += "_";
  }

  std::string operator()(const fs::path& given) const {
    const fs::path path = normalized(given);
    const fs::path name = is_under(path, model_folder_)
                              ? path.lexically_relative(model_.parent_path())
                              : weights_folder_ / path.lexically_relative(weights_.parent_path());
    return name.generic_string();
  }

 private:
  fs::path model_;
  fs::path weights_;
  fs::path model_folder_;
  fs::path weights_folder_ = "weights";
};

}  // namespace

ModelFiles read_contents(const DiskSource& source) {
  const RelativeNames name_for(source);
  ModelFiles result{.model = name_for(source.model),
                    .weights = source.weights.empty() ? "" : name_for(source.weights)};
  for (const auto& [path, range] : source.files.contents()) {
    result.contents[name_for(path)] = range.content();
  }
  return result;
}

bool is_still_on_disk(const DiskSource& source) {
  constexpr std::uint64_t chunk = 256 << 10;
  for (const auto& [name, loaded] : source.files.contents()) {
    const files::Path current(name);
    if (!current.is_file() || current.size() != loaded.size()) return false;
    for (std::uint64_t offset = 0; offset < loaded.size(); offset += chunk) {
      const files::FileRange part =
          loaded.subrange(offset, std::min(chunk, loaded.size() - offset));
      if (current.peek(chunk, offset) != part.string()) return false;
    }
  }
  return true;
}

files::MemoryFiles memory_of(const ModelFiles& files) {
  require(!files.contents.empty(), "no files were given");
  files::MemoryFiles memory;
  for (const auto& [name, content] : files.contents) {
    const fs::path path = fs::path(name).lexically_normal();
    require(path.has_filename() && !path.has_root_path() && path != "." && *path.begin() != "..",
            "a file's name must be a relative path, not \"", name, "\"");
    require(memory.emplace(path.generic_string(), content).second, "two files are named ",
            path.generic_string());
  }
  return memory;
}

}  // namespace netlift
