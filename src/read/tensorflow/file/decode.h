#pragma once

#include <memory>

#include "read/tensorflow/file/definitions.h"
#include "read/tensorflow/file/locate.h"

namespace netlift::tensorflow {

/// Parses a GraphDef, a MetaGraphDef or a SavedModel. From a SavedModel it takes the MetaGraph for
/// serving on a CPU, unless only another has `signature`, or `signature` starts with another's
/// tags, as in "gpu,serve:predict".
std::unique_ptr<ModelDef> decode(const ModelFiles& model, const std::string& signature);

}  // namespace netlift::tensorflow
