#pragma once

#include <cstdint>
#include <functional>

#include "read/hdf5/file.h"

namespace netlift::keras {

/// Calls `read`: in a child process if there is a Host, and else here.
Hdf5Content read_as_host_asks(std::uint64_t file_size, const std::function<Hdf5Content()>& read);

}  // namespace netlift::keras
