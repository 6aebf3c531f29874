#pragma once

#include <optional>
#include <string_view>

#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

/// Functions refer to outputs by name, as in `node:output:0`. This gives the port at which the
/// named output starts, if the op has one.
std::optional<int> first_port(std::string_view op, std::string_view output);

/// How many outputs of a final node to offer as the model's outputs. It leaves out auxiliary ones,
/// such as FusedBatchNorm's statistics.
int useful_port_count(const NodeDef& node);

}  // namespace netlift::tensorflow
