#pragma once

#include <string>

#include "base/files/path.h"

namespace netlift::files {

/// What a file that no reader takes is, and what to do about it; nothing if that is unknown.
/// It continues a sentence that starts with "this is".
std::string describe_foreign(const Path& path);

}  // namespace netlift::files
