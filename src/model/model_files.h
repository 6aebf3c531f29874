#pragma once

#include <filesystem>

#include "base/files/path.h"
#include "netlift/files.h"

namespace netlift {

/// Where on disk a model was read from. All paths are absolute.
struct DiskSource {
  /// Each is a file or a folder. There need be no weights.
  std::filesystem::path model;
  std::filesystem::path weights;
  files::UsedFiles files;
};

/// The files as they were when the model was loaded, named so that they keep their layout.
ModelFiles read_contents(const DiskSource& source);

/// Fails on a name that is not that of a file within one folder.
files::MemoryFiles memory_of(const ModelFiles& files);

}  // namespace netlift
