#include "io/pictures/folder.h"

#include <algorithm>

#include "base/error_context.h"
#include "base/files/path.h"
#include "io/pictures/picture.h"

namespace netlift::io {

bool is_picture_file(const std::filesystem::path& path) {
  // Looking at the start of a pipe would consume it.
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && is_picture(files::Path(path).peek(16));
}

PictureFolder list_pictures(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  PictureFolder listing;
  with_context(folder.string(), [&] {
    for (fs::recursive_directory_iterator entry(folder,
                                                fs::directory_options::follow_directory_symlink);
         entry != end(entry); ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory()) {
        (is_picture_file(entry->path()) ? listing.pictures : listing.others)
            .push_back(entry->path().lexically_relative(folder).generic_string());
      }
    }
  });
  std::ranges::sort(listing.pictures);
  std::ranges::sort(listing.others);
  return listing;
}

std::map<std::string, std::string> png_names(const std::vector<std::string>& sources) {
  const auto plain_name = [](const std::string& source) {
    return std::filesystem::path(source).replace_extension(".png").generic_string();
  };
  std::map<std::string, int> claims;
  for (const std::string& source : sources) ++claims[plain_name(source)];
  std::map<std::string, std::string> names;
  for (const std::string& source : sources) {
    std::string name = plain_name(source);
    if (name != source && claims[name] > 1) {
      for (name = source + ".png"; claims[name]++ > 0;) name += ".png";
    }
    names[source] = name;
  }
  return names;
}

}  // namespace netlift::io
