#pragma once

#include <memory>

#include "read/tensorflow/file/definitions.h"
#include "read/tensorflow/file/locate.h"

namespace netlift::tensorflow {

/// Parses a graph's file. Of a SavedModel's graphs it takes the one for serving on a CPU, unless
/// `signature` is only in another, or starts with another's tags, as in "gpu,serve:predict".
std::unique_ptr<Definitions> decode(const ModelFiles& model, const std::string& signature);

}  // namespace netlift::tensorflow
