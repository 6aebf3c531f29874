#pragma once

#include <string>

#include "base/files/path.h"

namespace netlift {

/// A zip archive that contains a model's files. Those that are compressed are unpacked into memory.
class Unzipped {
 public:
  explicit Unzipped(const files::Path& zip);

  /// The deepest folder that contains all of the files.
  files::Path top() const;

  /// The in-memory path of the weights that the caller named: that file if it exists, or
  /// else the archive's entry of that name.
  files::Path weights(const files::Path& asked);

 private:
  files::MemoryFiles memory_;
};

}  // namespace netlift
