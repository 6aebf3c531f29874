#pragma once

#include <string>
#include <vector>

#include "base/files/path.h"
#include "graph/network.h"

namespace netlift::caffe2 {

/// True if the content is a Caffe2 net, binary or text, or a folder that holds one.
bool recognizes(const files::Path& path);

/// Reads a predict net, or its folder, with the init net that lies beside it or is named as
/// weights.
Network read(const files::Path& path, const LoadOptions& options);

/// The ops that `read` can compute, in alphabetical order.
std::vector<std::string> supported_ops();

}  // namespace netlift::caffe2
