#include "pipeline/dataset/picture_dataset.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/error_context.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "io/pictures/folder.h"
#include "io/save.h"

namespace netlift::pipeline {
namespace {

// True for a folder such as "train", whose subfolders are the real classes. A class may have
// subfolders too, so only the name can tell the two apart.
bool is_data_split(const std::string& name, const std::set<std::string>& folders) {
  constexpr std::array parts{"train", "training", "test", "testing", "val", "valid", "validation"};
  return std::ranges::count(parts, lower_case(name)) > 0 && !folders.contains("");
}

// The subfolders of a class that hold pictures. "" stands for pictures in the class's own folder.
std::set<std::string> inner_folders(const io::PictureFolder& listing) {
  std::set<std::string> folders;
  for (const std::string& path : listing.pictures) {
    folders.insert(path.find('/') == path.npos ? "" : path.substr(0, path.find('/')));
  }
  return folders;
}

bool is_named_as_picture(const std::string& file) {
  constexpr std::array kinds{".avif", ".bmp", ".gif", ".heic", ".jpeg", ".jpg",
                             ".pgm",  ".png", ".ppm", ".tif",  ".tiff", ".webp"};
  return std::ranges::count(kinds, io::extension_of(file)) > 0;
}

std::vector<std::string> visible_names_in(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::string name = entry.path().filename().string();
    if (!name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

Dataset list_picture_dataset(const std::string& root, const Warn& warn) {
  Dataset dataset;
  std::vector<std::string> classes;
  std::vector<std::string> left_out;
  std::set<std::set<std::string>> layouts;
  for (const std::string& name : with_context(root, [&] { return visible_names_in(root); })) {
    const std::filesystem::path folder = std::filesystem::path(root) / name;
    const io::PictureFolder listing =
        std::filesystem::is_directory(folder) ? io::list_pictures(folder) : io::PictureFolder();
    if (listing.pictures.empty()) {
      require(std::ranges::none_of(listing.others, is_named_as_picture), folder.string(),
              ": none of its pictures is a PNG or JPEG, so the model would lack this class");
      left_out.push_back(name);
      continue;
    }
    require(!is_data_split(name, *layouts.insert(inner_folders(listing)).first), folder.string(),
            " holds classes and is none itself; name a folder that holds one for each class");
    for (const std::string& file : listing.others) left_out.push_back(text(name, "/", file));
    for (const std::string& file : listing.pictures) {
      dataset.pictures.push_back((folder / file).string());
    }
    classes.resize(dataset.pictures.size(), name);
  }
  require(!classes.empty(), root, ": it needs a folder of PNG or JPEG pictures for each class");
  if (!left_out.empty()) {
    warn(text(root, ": left out, as no PNG or JPEG in a class's folder: ", quoted_list(left_out)));
  }
  if (const auto& inner = *layouts.begin(); layouts.size() == 1 && inner.size() > 1) {
    warn(text(root, ": every class holds the same folders, such as \"", *inner.rbegin(),
              "\"; if those are the classes, name a folder that holds them"));
  }
  dataset.targets = with_context(root, [&] { return class_targets(classes, warn); });
  return dataset;
}

}  // namespace netlift::pipeline
