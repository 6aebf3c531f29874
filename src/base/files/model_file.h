#pragma once

#include <string>

#include "base/files/path.h"
#include "netlift/error.h"

// Checks on a model's files that apply to every format.
namespace netlift::files {

/// Fails if the path cannot be read, or if it is what a failed download leaves behind: an empty
/// file, a Git LFS pointer or a web page.
void require_content(const Path& path);

/// For a file that does not exist, a "did you mean" suffix that names a similar file in its folder.
std::string nearest_file(const std::filesystem::path& path);

/// Finds a file that a model refers to by name, such as ONNX's external data; an empty path if it
/// does not exist. Fails if the name or a symbolic link leads out of the model's folder, since a
/// model could otherwise read any of the user's files.
Path companion(const Path& model, const std::string& name);

/// The kind of error if such a file is missing. A model in memory involves no I/O: it is
/// incomplete.
inline ErrorKind kind_of_missing_part(const Path& model) {
  return model.is_in_memory() ? ErrorKind::bad_model : ErrorKind::io;
}

}  // namespace netlift::files
