#pragma once

#include <string>

#include "base/files/path.h"
#include "netlift/error.h"

namespace netlift::files {

/// Says what a file is that no reader accepts, and what to do about it. The text continues a
/// sentence that starts with "this is". It is empty if the file is not of a well-known type.
std::string describe_foreign(const Path& path);

/// `unsupported` for a model in a format that netlift does not read, and `bad_model` for a file
/// that is not a model at all.
ErrorKind foreign_error_kind(const Path& path);

}  // namespace netlift::files
