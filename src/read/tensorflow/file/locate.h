#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/files/path.h"

namespace netlift::tensorflow {

/// The top-level message of a file: a GraphDef, a MetaGraphDef or a SavedModel.
enum class Container : std::uint8_t { graph, meta_graph, saved_model };

struct ModelFiles {
  files::Path graph;
  Container container;
  /// The checkpoint's index; empty if there is none.
  files::Path index;
  std::vector<std::string> notes;
};

/// True if `path` is or holds a graph or a checkpoint.
bool is_tensorflow(const files::Path& path);

/// Finds a model's files from a path to its graph, to any file of a checkpoint, or to a folder.
/// `weights`, if not empty, names a checkpoint in the same ways.
ModelFiles locate(const files::Path& path, const files::Path& weights);

}  // namespace netlift::tensorflow
