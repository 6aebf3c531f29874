#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace netlift::io {

/// The files in a folder and below it, by sorted relative path. Hidden ones are left out.
struct PictureFolder {
  std::vector<std::string> pictures;
  std::vector<std::string> others;
};

/// Tells PNG and JPEG by content. An error starts with a path.
PictureFolder list_pictures(const std::filesystem::path& folder);

/// For each of these paths, that of a PNG that is made from it. A path that ends in .png keeps its
/// name. Any other gives up its extension, unless two would then be alike: "a.jpg" beside "a.png"
/// becomes "a.jpg.png".
std::map<std::string, std::string> png_names(const std::vector<std::string>& sources);

}  // namespace netlift::io
