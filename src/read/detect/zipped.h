#pragma once

#include <string>
#include <vector>

#include "base/files/path.h"
#include "netlift/files.h"

namespace netlift {

/// A zip archive that contains a model's files, unpacked into memory.
class Unzipped {
 public:
  explicit Unzipped(const files::Path& zip);

  /// The deepest folder that contains all of the files.
  files::Path top() const;

  /// The in-memory path of the weights that the caller named: a copy of that file if it exists, or
  /// else the archive's entry of that name.
  files::Path weights(const files::Path& asked);

 private:
  files::Path add(const std::string& name, const FileContent& content);

  std::vector<FileContent> contents_;
  files::MemoryFiles memory_;
};

}  // namespace netlift
