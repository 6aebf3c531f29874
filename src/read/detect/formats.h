#pragma once

#include "base/files/path.h"
#include "graph/network.h"

namespace netlift {

/// The path, or the checkpoint's index if it is what the names of a checkpoint's files start with.
files::Path completed(const files::Path& path);

struct ModelPaths {
  files::Path model;
  /// Empty unless they are kept apart.
  files::Path weights;
};

/// The model among files whose giver named none: the folder, or else the only model in it.
ModelPaths only_model_in(const files::Path& folder, const files::Path& weights);

/// Reads a file or a folder with the reader that recognises its content, or the only model in a
/// folder or a zip.
Network read_network(const files::Path& path, const LoadOptions& options);

}  // namespace netlift
