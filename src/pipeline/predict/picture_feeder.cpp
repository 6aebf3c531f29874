#include "cli/picture_feeder.h"

#include "base/error_context.h"
#include "cli/arguments.h"
#include "cli/terminal.h"

namespace netlift::cli {

Tensor PictureFeeder::tensor_of(const io::Picture& picture, const std::string& file) {
  const bool is_first = !std::exchange(has_begun_, true);
  if (is_first) {
    // An input that takes no picture at all is the fault to name first.
    with_context(file, [&] { return io::picture_layout(picture, input_); });
    preparation_ = preparation_for(model_, input_, typed_);
  }
  const io::PictureInput done =
      with_context(file, [&] { return fitted(picture, preparation_.scaling); });
  if (!is_first) return done.tensor;
  std::string steps;
  for (const std::string& step : done.steps) steps += text(steps.empty() ? "" : ", ", step);
  if (preparation_.is_scaled_inside) {
    steps += preparation_.scaling == io::Preprocessing() ? ", which the model scales itself"
                                                         : ", though the model scales pixels too";
  }
  print_note(text(file, ": ", steps));
  return done.tensor;
}

Tensor PictureFeeder::unscaled(const io::Picture& picture) const {
  return fitted(picture, {}).tensor;
}

io::PictureInput PictureFeeder::fitted(const io::Picture& picture,
                                       const io::Preprocessing& scaling) const {
  return io::fit_picture(picture, input_, scaling, resampling_of(preparation_.steps),
                         background_of(preparation_.steps));
}

}  // namespace netlift::cli
