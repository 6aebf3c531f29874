#pragma once

#include <string>
#include <vector>

#include "base/files/path.h"
#include "graph/network.h"

namespace netlift::paddle {

/// True if the content is a PaddlePaddle program, or a folder that holds one.
bool recognizes(const files::Path& path);

/// Reads a protobuf or JSON program, or its folder, with the parameters that lie beside it.
Network read(const files::Path& path, const LoadOptions& options);

/// The ops that `read` can compute, under their names in either format, in alphabetical order.
std::vector<std::string> supported_ops();

}  // namespace netlift::paddle
