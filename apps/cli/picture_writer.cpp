#include "cli/picture_writer.h"

#include <ostream>

#include "cli/arguments.h"
#include "cli/terminal.h"
#include "data/save.h"
#include "formats/files/whole_file.h"
#include "tensor/blame.h"

namespace netlift::cli {

bool PictureWriter::is_asked_by(const std::string& target) {
  return target.ends_with('/') || data::extension_of(target) == ".png";
}

PictureWriter::PictureWriter(const Model& model, const Request& request, const RunOptions& options)
    : request_(request), target_(options.save), range_(pixel_range_of(options.pixel_range)) {
  require(model.outputs().size() == 1, options.save, ": a picture holds one output but there are ",
          model.outputs().size(), "; choose one with --output");
}

void PictureWriter::write(const Tensor& output, const std::filesystem::path& source) {
  const std::int64_t count =
      blaming(target_.string(), [&] { return data::picture_count(output.shape()); });
  const bool is_folder = !target_.has_filename();
  require(is_folder || (count == 1 && source.empty()), target_.string(),
          ": several pictures need a folder; end its name with a slash");
  const bool is_bgr = preprocessing_of(request_.pictures).is_bgr;
  if (!range_) {
    range_ = data::range_of(output);
    print_note(text(target_.string(), ": ", range_->black, " taken as black and ", range_->white,
                    " as white", is_bgr ? ", with blue first" : "", " (see --range)"));
  }
  for (std::int64_t index = 0; index < count; ++index) {
    std::filesystem::path path = target_;
    if (is_folder) path /= source.empty() || count > 1 ? text(written_.size()) : source.string();
    if (is_folder) path.replace_extension(".png");
    // "a.jpg" and "a.png" may stand side by side.
    while (!written_.insert(path).second) path += ".png";
    require_not_read(path.string(), request_);
    blaming(path.string(), [&] {
      const std::string content = data::png_of(data::picture_from(output, index, *range_, is_bgr));
      if (is_folder) std::filesystem::create_directories(path.parent_path());
      files::replace_file(path, [&](std::ostream& out) { out << content; });
    });
  }
}

}  // namespace netlift::cli
