#pragma once

#include "base/files/path.h"
#include "graph/network.h"

namespace netlift {

/// TensorFlow names a checkpoint by a prefix that is not itself a file. For such a prefix this
/// returns the checkpoint's index file, and otherwise `path` unchanged.
files::Path completed(const files::Path& path);

struct ModelPaths {
  files::Path model;
  /// Empty unless the weights are in a file of their own.
  files::Path weights;
};

/// Finds the model when the caller named only a folder: the folder itself, or else the only model
/// in it. Fails if there are several.
ModelPaths only_model_in(const files::Path& folder, const files::Path& weights);

/// Reads a file or a folder with the reader that recognises its content, or the only model in a
/// folder or a zip.
Network read_network(const files::Path& path, const LoadOptions& options);

}  // namespace netlift
