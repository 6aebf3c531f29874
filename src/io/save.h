#pragma once

#include <filesystem>
#include <span>

#include "netlift/results.h"

namespace netlift::io {

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// Fails if `save` would refuse this path for so many arrays, so that no work is done in vain.
void check_can_save(const std::filesystem::path& path, std::size_t array_count);

/// Writes .npz, .npy, .csv or .json, as the path's extension says. A file that is there stays as it
/// is unless the new one is complete. An error starts with the path.
void save(const std::filesystem::path& path, std::span<const NamedTensor> arrays);

}  // namespace netlift::io
