#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files/path.h"
#include "graph/constant.h"

namespace netlift::onnx {

/// A tensor that a model keeps in another file. `entries` give its "location", and perhaps
/// its "offset" and "length". Fails if the file lies outside the model's folder.
Constant read_external(const files::Path& model, const std::map<std::string, std::string>& entries,
                       DType dtype, std::vector<std::int64_t> shape);

}  // namespace netlift::onnx
