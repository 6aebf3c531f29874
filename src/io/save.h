#pragma once

#include <filesystem>
#include <span>

#include "netlift/results.h"

namespace netlift::io {

/// The path's extension in lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// Fails if `save` would refuse this path for this many arrays. Call it before a long run.
void check_can_save(const std::filesystem::path& path, std::size_t array_count);

/// Writes .npz, .npy, .csv or .json, as the path's extension says. An existing file is replaced
/// only once the new one is complete. An error starts with the path.
void save(const std::filesystem::path& path, std::span<const NamedTensor> arrays);

}  // namespace netlift::io
