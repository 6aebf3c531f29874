#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "netlift/options.h"
#include "write/common/program.h"

namespace netlift::write::paddle {

/// Translates a simplified graph without states. Fails with a list of the nodes that PaddlePaddle
/// cannot express.
TargetProgram translate(const Graph& graph, Precision precision);

/// Writes inference.pdiparams and inference.pdmodel into a folder, and returns them in that order.
std::vector<std::filesystem::path> save(const TargetProgram& program,
                                        const std::filesystem::path& folder,
                                        const std::map<std::string, std::string>& metadata);

}  // namespace netlift::write::paddle
