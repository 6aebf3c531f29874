#pragma once

#include <map>
#include <string>

#include "base/files/path.h"
#include "graph/constant.h"
#include "read/paddle/program.h"

namespace netlift::paddle {

/// The values of all the program's parameters, or of none if it has no parameter files.
/// They come from `weights`, a combined file or a folder, or else from beside `program_file`.
std::map<std::string, Constant> read_parameters(const Program& program,
                                                const files::Path& program_file,
                                                const files::Path& weights);

}  // namespace netlift::paddle
