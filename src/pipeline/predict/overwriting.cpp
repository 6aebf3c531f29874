#include "pipeline/predict/overwriting.h"

#include "base/fail.h"
#include "io/save.h"

namespace netlift::pipeline {

void PathsRead::require_not_replaced_by(const std::filesystem::path& target) const {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::exists(target, ignored)) return;
  for (const fs::path& folder : data) {
    if (io::extension_of(target) != ".png" || !fs::is_directory(folder, ignored)) continue;
    const fs::path way = fs::relative(target, folder);
    require(way.empty() || *way.begin() == "..", target.string(),
            ": netlift reads the folder's pictures, so it will not write over them");
  }
  for (const auto* paths : {&files, &data}) {
    for (const fs::path& path : *paths) {
      require(!fs::equivalent(target, path, ignored), target.string(),
              ": netlift reads the file, so it will not write over it");
    }
  }
}

}  // namespace netlift::pipeline
