#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace netlift::data {

/// The files in a folder and below it, by sorted relative path. Hidden ones are left out.
struct PictureFolder {
  std::vector<std::string> pictures;
  std::vector<std::string> others;
};

/// Tells PNG and JPEG by content. An error starts with a path.
PictureFolder list_pictures(const std::filesystem::path& folder);

}  // namespace netlift::data
