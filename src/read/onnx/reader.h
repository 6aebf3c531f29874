#pragma once

#include <string>
#include <vector>

#include "base/files/path.h"
#include "graph/network.h"

namespace netlift::onnx {

/// True if the content starts as an ONNX model does, in protobuf's binary or text encoding.
bool recognizes(const files::Path& path);

/// Reads a model, with the external data that it names in its own folder.
Network read(const files::Path& path, const LoadOptions& options);

/// The names of the operators that `read` knows, sorted.
std::vector<std::string> supported_ops();

}  // namespace netlift::onnx
