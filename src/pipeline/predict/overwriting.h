#pragma once

#include <filesystem>
#include <vector>

namespace netlift::pipeline {

/// What a run reads, so that a slip in the name of its output cannot destroy the model or the data.
struct PathsRead {
  /// The model's files, a file of labels and the like.
  std::vector<std::filesystem::path> files;
  /// The sources of data. The pictures in a folder among these are read too.
  std::vector<std::filesystem::path> data;

  /// Fails if writing `target` would replace one of them.
  void require_not_replaced_by(const std::filesystem::path& target) const;
};

}  // namespace netlift::pipeline
