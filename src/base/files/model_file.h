#pragma once

#include <string>

#include "base/files/path.h"

// What a file is when it is not a model, whichever format was expected.
namespace netlift::files {

/// Fails if the path cannot be read, or is empty, a Git LFS pointer or a web page.
void require_content(const Path& path);

/// If the file does not exist, the end of a message that suggests the nearest name in its folder.
std::string nearest_file(const std::filesystem::path& path);

/// The file that `model` keeps beside itself as `name`; an empty path if there is none.
/// Fails if the name or a link leads out of the model's folder.
Path companion(const Path& model, const std::string& name);

}  // namespace netlift::files
