#pragma once

#include <string>
#include <vector>

#include "base/files/path.h"
#include "netlift/files.h"

namespace netlift {

/// The files of a zip that someone made around a model, in memory.
class Unzipped {
 public:
  explicit Unzipped(const files::Path& zip);

  /// The innermost folder that holds them all.
  files::Path top() const;

  /// The weights that were asked for: a copy of the file, or else the entry of that name.
  files::Path weights(const files::Path& asked);

 private:
  files::Path add(const std::string& name, const FileContent& content);

  std::vector<FileContent> contents_;
  files::MemoryFiles memory_;
};

}  // namespace netlift
