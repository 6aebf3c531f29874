#pragma once

#include <vector>

#include "graph/network.h"
#include "read/onnx/definitions.h"

namespace netlift::onnx {

/// True if `inspect` lists this constant as a weight. Sizes, axes and scalars are not parameters.
bool is_parameter(const Constant& values);

/// Appends the weights that a node's subgraphs, or the function that it calls, define themselves,
/// at any depth. Two branches may use one name, so a name that is taken gets a number.
void add_inner_weights(const ModelDef& model, const NodeDef& node,
                       std::vector<SourceWeight>& weights);

}  // namespace netlift::onnx
