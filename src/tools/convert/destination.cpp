#include "tools/convert/destination.h"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <set>
#include <sstream>

#include "base/fail.h"
#include "base/files/folder_lock.h"
#include "base/files/whole_file.h"
#include "write/common/output_file.h"
#include "write/onnx/writer.h"

namespace netlift::converter {

namespace fs = std::filesystem;

namespace {

constexpr int digest_digits = 16;

// A hash of a file's content. It is not cryptographic: it only has to tell apart the models that
// one user writes to one path.
std::string digest_of(const fs::path& file) {
  std::ifstream stream = files::open_file(file);
  std::string block(1 << 20, '\0');
  std::uint64_t digest = 0;
  while (const std::streamsize count = stream.rdbuf()->sgetn(block.data(), std::ssize(block)))
    digest = digest * 0x100000001B3 +
             std::hash<std::string_view>()(std::string_view(block.data(), count));
  std::ostringstream digits;
  digits << std::hex << std::setfill('0') << std::setw(digest_digits) << digest;
  return digits.str();
}

// True for MODEL.data and MODEL.DIGEST.data, the names that `convert` gives. A data file of any
// other name may belong to other models too, and is never removed.
bool is_own_data_name(const std::string& name, const std::string& model) {
  if (name == model + ".data") return true;
  const std::size_t digits_end = model.size() + 1 + digest_digits;
  return name.starts_with(model + ".") && name.size() > digits_end &&
         name.find_first_not_of("0123456789abcdef", model.size() + 1) == digits_end &&
         name.substr(digits_end) == ".data";
}

}  // namespace

Destination::Destination(const fs::path& path, TargetFormat format, Paths sources)
    : is_folder_(format == TargetFormat::paddle),
      sources_(std::move(sources)),
      target_(checked_target(path)),
      staging_(is_folder_ && fs::exists(target_) ? target_ : target_.parent_path()) {
  if (is_folder_) fs::create_directory(staged());
}

fs::path Destination::checked_target(const fs::path& path) const {
  require(!path.empty(), "the path to write to is empty");
  require(is_folder_ || path.has_filename(), path.string(),
          " names a folder, and ONNX needs a file");
  // If the path is a symbolic link, the file that it points to is replaced.
  fs::path target =
      fs::weakly_canonical(fs::absolute(path.has_filename() ? path : path.parent_path()));
  if (!is_folder_) {
    require_replaceable(target);
    return target;
  }
  require_not_source(target);
  require(!fs::exists(target) || fs::is_directory(target), ErrorKind::io, path.string(),
          " is not a folder, so it is left alone");
  require(!fs::exists(target / "inference.json"), ErrorKind::io, path.string(),
          " holds an inference.json, which would lose its parameters; choose another folder");
  return target;
}

bool Destination::is_source(const fs::path& file) const {
  return std::ranges::any_of(sources_, [&](const fs::path& source) {
    std::error_code ignored;
    return fs::equivalent(file, source, ignored);
  });
}

void Destination::require_not_source(const fs::path& file) const {
  require(!is_source(file), ErrorKind::bad_input, file.string(),
          " is part of the model that is converted, so it is left alone");
}

void Destination::require_replaceable(const fs::path& file) const {
  require_not_source(file);
  require(!fs::exists(file) || fs::is_regular_file(file), ErrorKind::io, file.string(),
          " is not a plain file, so it is left alone");
}

fs::path Destination::staged() const {
  return staging_.path() / (is_folder_ ? "model" : target_.filename());
}

void Destination::publish(const Paths& files, Conversion& report) const {
  const files::FolderLock lock(target_.parent_path());
  report.files = is_folder_ ? publish_paddle(files) : publish_onnx(files);
  for (const fs::path& file : report.files)
    report.bytes += static_cast<std::int64_t>(fs::file_size(file));
}

// An ONNX graph refers to its data file by name. New weights never reuse the name of other weights,
// so renaming the graph switches the whole model at once, even for a runtime that is loading it.
Destination::Paths Destination::publish_onnx(const Paths& files) const {
  const fs::path folder = target_.parent_path();
  const std::string model = target_.filename().string();
  require_replaceable(target_);
  std::set<std::string> earlier = write::onnx::data_files_of(target_);
  Paths places;
  if (files.size() > 1) {
    const fs::path& data = files[0];
    fs::path& place = places.emplace_back(folder / data.filename());
    const bool is_free = earlier.empty() && !fs::exists(fs::symlink_status(place));
    const std::string digest = is_free ? "" : digest_of(data);
    if (!is_free && !(fs::is_regular_file(place) && digest_of(place) == digest)) {
      place = folder / text(model, ".", digest, ".data");
      write::onnx::set_data_file(files[1], place.filename().string());
    }
    files::copy_access(earlier.empty() ? target_ : folder / *earlier.begin(), data);
    files::move_into_place(data, place);
    earlier.erase(place.filename().string());
  }
  files::move_into_place(files.back(), places.emplace_back(target_));
  for (const std::string& name : earlier) {
    std::error_code ignored;
    if (is_own_data_name(name, model) && !is_source(folder / name))
      fs::remove(folder / name, ignored);
  }
  return places;
}

// Paddle's two files have fixed names, and nothing in them ties one to the other. So the old
// program is first replaced by a file that nothing can load, then the weights, and then the
// program.
Destination::Paths Destination::publish_paddle(const Paths& files) const {
  Paths places;
  for (const fs::path& file : files) places.push_back(target_ / file.filename());
  if (!fs::exists(target_)) {
    fs::rename(staged(), target_);
    return places;
  }
  for (const fs::path& place : places) require_replaceable(place);
  write::OutputFile notice(staging_.path() / "notice");
  notice.append("netlift was stopped while it replaced this model. Convert it again.\n");
  files::move_into_place(notice.close(), places.back());
  for (std::size_t index = 0; index < files.size(); ++index)
    files::move_into_place(files[index], places[index]);
  return places;
}

}  // namespace netlift::converter
