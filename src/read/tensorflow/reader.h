#pragma once

#include "base/files/path.h"
#include "graph/network.h"

namespace netlift::tensorflow {

/// True if the path looks like something that TensorFlow wrote, even only a part such as a
/// checkpoint's index.
bool recognizes(const files::Path& path);

/// Reads a GraphDef, a SavedModel, or a `.meta` file with its checkpoint.
Network read(const files::Path& path, const LoadOptions& options);

/// The ops that `read` knows, sorted.
std::vector<std::string> supported_ops();

}  // namespace netlift::tensorflow
