#pragma once

#include <filesystem>

#include "base/files/path.h"
#include "netlift/files.h"

namespace netlift {

/// Where on disk a model was read from. All paths are absolute.
struct DiskSource {
  /// Each is a file or a folder. `weights` is empty unless the caller named them separately.
  std::filesystem::path model;
  std::filesystem::path weights;
  files::UsedFiles files;
};

/// The files as they were when the model was loaded, named so that they keep their layout.
ModelFiles read_contents(const DiskSource& source);

/// False if any of the files has been deleted, replaced or changed since the load.
bool is_still_on_disk(const DiskSource& source);

/// The files in the form that readers take. Fails unless each name is a relative path that stays
/// inside the top folder.
files::MemoryFiles memory_of(const ModelFiles& files);

}  // namespace netlift
