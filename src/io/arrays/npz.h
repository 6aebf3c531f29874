#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "netlift/results.h"

namespace netlift::io {

/// True if the content starts as a zip archive does.
bool is_npz(std::string_view content);

/// The arrays of NumPy's .npz archive, compressed or not, in its order.
std::vector<NamedTensor> parse_npz(std::string_view content);

/// Writes a .npz archive, which takes the place of `path` only once it is complete.
void write_npz(const std::filesystem::path& path, std::span<const NamedTensor> arrays);

}  // namespace netlift::io
