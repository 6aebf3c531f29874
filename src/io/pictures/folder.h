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

/// True for a regular file whose content is PNG or JPEG.
bool is_picture_file(const std::filesystem::path& path);

/// An error starts with a path.
PictureFolder list_pictures(const std::filesystem::path& folder);

/// Maps the path of each source picture to the path of the PNG that is made from it. The extension
/// becomes .png, unless two results would then have one name: beside "a.png", "a.jpg" becomes
/// "a.jpg.png".
std::map<std::string, std::string> png_names(const std::vector<std::string>& sources);

}  // namespace netlift::io
