#include "api/convert_destination.h"

#include <random>

#include "tensor/fail.h"

namespace netlift {

namespace fs = std::filesystem;

ConversionDestination::ConversionDestination(const fs::path& path, TargetFormat format,
                                             std::vector<fs::path> sources)
    : is_folder_(format == TargetFormat::paddle), sources_(std::move(sources)) {
  require(!path.empty(), "the path to write to is empty");
  require(is_folder_ || path.has_filename(), path.string(),
          " names a folder, and ONNX needs a file");
  // Through a symbolic link it is the target that is replaced.
  target_ = fs::weakly_canonical(fs::absolute(path.has_filename() ? path : path.parent_path()));
  require_no_source(target_);
  const bool exists = fs::exists(target_);
  require(!exists || (is_folder_ ? fs::is_directory(target_) : fs::is_regular_file(target_)),
          path.string(), " is not a ", is_folder_ ? "folder" : "plain file",
          ", so it is left alone");
  require(!is_folder_ || !fs::exists(target_ / "inference.json"), path.string(),
          " holds an inference.json, which would lose its parameters; choose another folder");
  const fs::path around = is_folder_ && exists ? target_ : target_.parent_path();
  hidden_ = around / text(".netlift-", std::random_device()());
  std::error_code error;
  fs::create_directory(hidden_, error);
  require(!error, "cannot write in ", around.string(), ": ", error.message());
}

ConversionDestination::~ConversionDestination() {
  std::error_code ignored;
  fs::remove_all(hidden_, ignored);
}

void ConversionDestination::require_no_source(const fs::path& file) const {
  for (const fs::path& source : sources_) {
    std::error_code ignored;
    require(!fs::equivalent(file, source, ignored), file.string(),
            " is part of the model that is converted, so it is left alone");
  }
}

fs::path ConversionDestination::draft() const {
  return is_folder_ ? hidden_ : hidden_ / target_.filename();
}

std::vector<fs::path> ConversionDestination::publish(const std::vector<fs::path>& files) const {
  std::vector<fs::path> places;
  for (const fs::path& file : files) {
    const fs::path& place =
        places.emplace_back((is_folder_ ? target_ : target_.parent_path()) / file.filename());
    if (!fs::exists(place)) continue;
    require_no_source(place);
    require(fs::is_regular_file(place), place.string(),
            " is not a plain file, so it is left alone");
    fs::permissions(file, fs::status(place).permissions());
  }
  if (is_folder_ && !fs::exists(target_)) {
    fs::rename(hidden_, target_);
    return places;
  }
  for (std::size_t index = 0; index < files.size(); ++index)
    fs::rename(files[index], places[index]);
  return places;
}

}  // namespace netlift
