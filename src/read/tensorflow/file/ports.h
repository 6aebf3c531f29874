#pragma once

#include <optional>
#include <string_view>

#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

/// The port that a function's `node:output:0` stands for, if the op has such an output.
std::optional<int> first_port(std::string_view op, std::string_view output);

/// How many outputs a user would expect of a node that nothing reads.
int useful_port_count(const NodeDef& node);

}  // namespace netlift::tensorflow
