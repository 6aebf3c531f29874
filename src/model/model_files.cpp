#include "model/model_files.h"

#include <algorithm>

#include "base/fail.h"

namespace netlift {
namespace {

namespace fs = std::filesystem;

fs::path plain(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool is_under(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// Names whatever lies in the model's folder, or beside its file, from the model's own name on.
// Weights from elsewhere get a folder of their own.
class Naming {
 public:
  explicit Naming(const DiskSource& source)
      : model_(plain(source.model)), weights_(plain(source.weights)) {
    home_ = source.files.contents().contains(source.model) ? model_.parent_path() : model_;
    const auto takes_the_name = [&](const auto& file) {
      return is_under(plain(file.first), model_.parent_path() / apart_) &&
             is_under(plain(file.first), home_);
    };
    while (std::ranges::any_of(source.files.contents(), takes_the_name)) apart_ += "_";
  }

  std::string operator()(const fs::path& given) const {
    const fs::path path = plain(given);
    const fs::path name = is_under(path, home_)
                              ? path.lexically_relative(model_.parent_path())
                              : apart_ / path.lexically_relative(weights_.parent_path());
    return name.generic_string();
  }

 private:
  fs::path model_;
  fs::path weights_;
  fs::path home_;
  fs::path apart_ = "weights";
};

}  // namespace

ModelFiles read_contents(const DiskSource& source) {
  const Naming name_for(source);
  ModelFiles result{.model = name_for(source.model),
                    .weights = source.weights.empty() ? "" : name_for(source.weights)};
  for (const auto& [path, range] : source.files.contents()) {
    result.contents[name_for(path)] = range.content();
  }
  return result;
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
