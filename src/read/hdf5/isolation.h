#pragma once

#include <cstdint>
#include <functional>

#include "read/hdf5/file.h"

namespace netlift::hdf5 {

/// Calls `read` and returns its result. libhdf5 can crash or hang on a damaged file, which must not
/// take a database server down. So when netlift runs inside a Host, `read` runs in a child process.
Content read_isolated(std::uint64_t file_size, const std::function<Content()>& read);

}  // namespace netlift::hdf5
