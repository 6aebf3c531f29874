#include "cli/picture_feeder.h"

#include "base/blame.h"
#include "cli/arguments.h"
#include "cli/terminal.h"

namespace netlift::cli {

Tensor PictureFeeder::tensor_of(const data::Picture& picture, const std::string& file) {
  const bool is_first = !std::exchange(has_begun_, true);
  if (is_first) {
    // An input that takes no picture at all is the fault to name first.
    blaming(file, [&] { return data::picture_layout(picture, input_); });
    preparation_ = preparation_for(model_, input_, typed_);
  }
  const data::PictureInput done =
      blaming(file, [&] { return fitted(picture, preparation_.scaling); });
  if (!is_first) return done.tensor;
  std::string steps;
  for (const std::string& step : done.steps) steps += text(steps.empty() ? "" : ", ", step);
  if (preparation_.is_scaled_inside) {
    steps += preparation_.scaling == data::Preprocessing() ? ", which the model scales itself"
                                                           : ", though the model scales pixels too";
  }
  print_note(text(file, ": ", steps));
  return done.tensor;
}

Tensor PictureFeeder::unscaled(const data::Picture& picture) const {
  return fitted(picture, {}).tensor;
}

data::PictureInput PictureFeeder::fitted(const data::Picture& picture,
                                         const data::Preprocessing& scaling) const {
  return data::fit_picture(picture, input_, scaling, resampling_of(preparation_.steps),
                           background_of(preparation_.steps));
}

}  // namespace netlift::cli
