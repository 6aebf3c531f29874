#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace netlift::io {

/// The names of a model's classes, from a file with one to a line or from JSON.
/// The file is UTF-8 unless `encoding` names another. An error starts with the path.
std::vector<std::string> load_labels(const std::filesystem::path& path,
                                     const std::string& encoding = {});

}  // namespace netlift::io
