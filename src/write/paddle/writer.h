#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "netlift/options.h"
#include "write/common/program.h"

namespace netlift::paddle_writer {

/// A simplified graph without states in PaddlePaddle's operators. Fails, and lists them all, if it
/// has nodes that those cannot express.
writing::Program translate(const Graph& graph, Precision precision);

/// Writes inference.pdiparams and inference.pdmodel into a folder, and returns them in that order.
std::vector<std::filesystem::path> save(const writing::Program& program,
                                        const std::filesystem::path& folder,
                                        const std::map<std::string, std::string>& metadata);

}  // namespace netlift::paddle_writer
