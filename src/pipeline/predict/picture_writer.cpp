#include "cli/picture_writer.h"

#include <algorithm>
#include <ostream>

#include "base/error_context.h"
#include "base/files/whole_file.h"
#include "cli/arguments.h"
#include "cli/remembered.h"
#include "cli/terminal.h"
#include "io/pictures/folder.h"
#include "io/save.h"

namespace netlift::cli {

bool PictureWriter::is_asked_by(const std::string& target) {
  return target.ends_with('/') || io::extension_of(target) == ".png";
}

PictureWriter::PictureWriter(const Job& job, const Request& request, const RunOptions& options)
    : request_(request),
      target_(options.save),
      is_bgr_(job.has_pictures &&
              preprocessing_of(with_remembered_steps(request.pictures, job.model)).is_bgr),
      names_(io::png_names(job.picture_names)),
      is_from_folder_(job.examples && job.has_pictures),
      is_range_given_(!options.pixel_range.empty()),
      range_(pixel_range_of(options.pixel_range)) {
  const std::size_t outputs = job.model.outputs().size();
  require(outputs == 1, options.save, ": a picture holds one output but there are ", outputs,
          "; choose one with --output");
  const auto is_longer = [](const auto& entry) {
    return entry.second != std::filesystem::path(entry.first).replace_extension(".png");
  };
  const auto first = std::ranges::find_if(names_, is_longer);
  if (target_.has_filename() || first == names_.end()) return;
  print_note(text(options.save, ": \"", first->first, "\" is written as \"", first->second,
                  "\", as are any others whose names differ only in their extension"));
}

void PictureWriter::write(const Tensor& output, const std::string& source) {
  const std::int64_t count =
      with_context(target_.string(), [&] { return io::picture_count(output.shape()); });
  const bool is_folder = !target_.has_filename();
  require(is_folder || (count == 1 && written_ == 0 && !is_from_folder_), target_.string(),
          ": several pictures need a folder; end its name with a slash");
  const io::PixelRange range =
      with_context(source.empty() ? target_.string() : source, [&] { return range_for(output); });
  for (std::int64_t index = 0; index < count; ++index, ++written_) {
    const std::filesystem::path path = is_folder ? path_for(source, index, count) : target_;
    require_not_read(path.string(), request_);
    with_context(path.string(), [&] {
      const std::string content = io::png_of(io::picture_from(output, index, range, is_bgr_));
      if (is_folder) std::filesystem::create_directories(path.parent_path());
      files::replace_file(path, [&](std::ostream& out) { out << content; });
    });
  }
}

io::PixelRange PictureWriter::range_for(const Tensor& output) {
  if (range_) {
    if (!is_range_given_) io::require_within(output, *range_);
    return *range_;
  }
  const io::PixelRange range = range_.emplace(io::range_of(output));
  print_note(text(target_.string(), ": ", range.black, " taken as black and ", range.white,
                  " as white", is_bgr_ ? ", with blue first" : "", " (see --range)"));
  return range;
}

std::filesystem::path PictureWriter::path_for(const std::string& source, std::int64_t index,
                                              std::int64_t count) const {
  if (source.empty()) return target_ / text(written_, ".png");
  std::filesystem::path path = target_ / names_.at(source);
  return count == 1 ? path : path.replace_extension(text(index, ".png"));
}

}  // namespace netlift::cli
