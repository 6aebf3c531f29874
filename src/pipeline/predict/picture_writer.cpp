#include "pipeline/predict/picture_writer.h"

#include <algorithm>
#include <utility>

#include "base/error_context.h"
#include "base/option.h"
#include "io/pictures/folder.h"
#include "io/pictures/picture.h"
#include "io/save.h"
#include "pipeline/predict/options.h"
#include "pipeline/predict/preprocessing.h"

namespace netlift::pipeline {

bool PictureWriter::writes_to(const std::filesystem::path& target) {
  return target.native().ends_with('/') || io::extension_of(target) == ".png";
}

PictureWriter::PictureWriter(std::filesystem::path target, const Model& model,
                             const ModelInputs& inputs, const PredictOptions& options,
                             const PathsRead& paths_read)
    : target_(std::move(target)),
      source_names_(inputs.picture_names),
      options_(options),
      paths_read_(paths_read),
      is_from_set_(inputs.batches && inputs.has_pictures),
      png_names_(io::png_names(source_names_)) {
  require(model.outputs().size() == 1, target_.string(),
          ": a picture holds one output but there are ", model.outputs().size(),
          "; choose one with ", option("outputs"));
  require(!is_from_set_ || png_names_.size() == source_names_.size(), target_.string(),
          ": two of the pictures have the same file name, so one result would replace the other");
  // A model that takes blue first is assumed to give blue first.
  if (inputs.has_pictures) {
    std::optional<io::Normalization> normalization = normalization_in(options);
    if (!normalization) normalization = stored_normalization(model);
    is_bgr_ = normalization && normalization->is_bgr;
  }
  const auto keeps_extension = [](const auto& entry) {
    return entry.second != std::filesystem::path(entry.first).replace_extension(".png");
  };
  const auto first = std::ranges::find_if(png_names_, keeps_extension);
  if (target_.has_filename() || first == png_names_.end()) return;
  send_note(options,
            text(target_.string(), ": \"", first->first, "\" is written as \"", first->second,
                 "\", as are any others whose names differ only in their extension"));
}

void PictureWriter::write(const Tensor& output) {
  const std::string source = next_source_name();
  const std::int64_t count =
      with_context(target_.string(), [&] { return io::picture_count(output.shape()); });
  const bool is_folder = !target_.has_filename();
  require(is_folder || (count == 1 && pictures_written_ == 0 && !is_from_set_), target_.string(),
          ": several pictures need a folder; end its name with a slash");
  const PixelRange range = range_for(output, source.empty() ? target_.string() : source);
  for (std::int64_t index = 0; index < count; ++index, ++pictures_written_) {
    const std::filesystem::path path = is_folder ? path_for(source, index, count) : target_;
    paths_read_.require_not_replaced_by(path);
    io::save_bytes(path, with_context(path.string(), [&] {
                     if (is_folder) std::filesystem::create_directories(path.parent_path());
                     return io::encode_png(io::picture_from(output, index, range, is_bgr_));
                   }));
  }
}

// Empty if the output was not made from exactly one picture.
std::string PictureWriter::next_source_name() {
  if (is_from_set_) return source_names_[batches_written_++];
  return source_names_.size() == 1 ? source_names_[0] : "";
}

PixelRange PictureWriter::range_for(const Tensor& output, const std::string& source) {
  if (options_.range) return *options_.range;
  if (inferred_range_) {
    with_context(source, [&] { io::require_within(output, *inferred_range_); });
    return *inferred_range_;
  }
  const PixelRange range = with_context(source, [&] { return io::infer_pixel_range(output); });
  send_note(options_,
            text(target_.string(), ": ", range.black, " taken as black and ", range.white,
                 " as white", is_bgr_ ? ", with blue first" : "", " (see ", option("range"), ")"));
  return inferred_range_.emplace(range);
}

std::filesystem::path PictureWriter::path_for(const std::string& source, std::int64_t index,
                                              std::int64_t count) const {
  if (source.empty()) return target_ / text(pictures_written_, ".png");
  std::filesystem::path path = target_ / png_names_.at(source);
  return count == 1 ? path : path.replace_extension(text(index, ".png"));
}

}  // namespace netlift::pipeline
