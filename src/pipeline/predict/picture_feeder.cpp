#include "pipeline/predict/picture_feeder.h"

#include "base/error_context.h"
#include "pipeline/predict/notes.h"

namespace netlift::pipeline {

Tensor PictureFeeder::tensor_of(const io::Picture& picture, const std::string& file) {
  const bool is_first = !std::exchange(has_begun_, true);
  if (is_first) {
    // If the input cannot take a picture at all, say that rather than ask for a preset.
    with_context(file, [&] { return io::picture_layout(picture, input_); });
    preprocessing_ = preprocessing_for(model_, input_, options_);
  }
  const io::Normalization& normalization = preprocessing_.normalization;
  const io::PictureInput done =
      with_context(file, [&] { return converted(picture, normalization); });
  if (!is_first) return done.tensor;
  std::string steps;
  for (const std::string& step : done.steps) steps += text(steps.empty() ? "" : ", ", step);
  if (preprocessing_.is_scaled_inside) {
    steps += normalization == io::Normalization() ? ", which the model scales itself"
                                                  : ", though the model scales pixels too";
  }
  send_note(options_, text(file, ": ", steps), Note::Kind::preprocessing);
  return done.tensor;
}

Tensor PictureFeeder::plain_pixels_of(const io::Picture& picture) const {
  return converted(picture, {}).tensor;
}

io::PictureInput PictureFeeder::converted(const io::Picture& picture,
                                          const io::Normalization& normalization) const {
  return io::picture_to_input(picture, input_, normalization,
                              preprocessing_.resize.value_or(Resampling::bilinear),
                              preprocessing_.background);
}

}  // namespace netlift::pipeline
