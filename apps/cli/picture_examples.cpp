#include "cli/arguments.h"
#include "cli/examples.h"
#include "cli/terminal.h"
#include "data/load.h"
#include "data/picture_folder.h"
#include "data/stack.h"
#include "tensor/blame.h"
#include "tensor/spelling.h"

namespace netlift::cli {
namespace {

class PictureExamples : public Examples {
 public:
  PictureExamples(std::filesystem::path folder, TensorInfo input, PictureRequest request)
      : folder_(std::move(folder)), input_(std::move(input)), request_(std::move(request)) {
    data::PictureFolder listing = data::list_pictures(folder_);
    require(!listing.pictures.empty(), folder_.string(), ": the folder holds no PNG or JPEG");
    if (!listing.others.empty()) {
      print_note(text(folder_.string(),
                      ": left out, as neither PNG nor JPEG: ", quoted_list(listing.others)));
    }
    names_ = std::move(listing.pictures);
  }

  std::optional<Batch> next(std::int64_t count) override {
    if (done_ == names_.size()) return std::nullopt;
    Batch batch{.ids = {{"file"}}};
    data::Stack stack;
    for (; count > 0 && done_ < names_.size(); --count, ++done_) {
      batch.place = (folder_ / names_[done_]).string();
      const Tensor tensor = picture_tensor(std::get<data::Picture>(data::load(batch.place)),
                                           batch.place, input_, request_, done_ == 0);
      blaming(batch.place, [&] { stack.add(tensor); });
      batch.ids.rows.push_back({names_[done_]});
    }
    batch.inputs.push_back({input_.name, stack.take()});
    return batch;
  }

  // Pictures differ in size, and one is work enough for the kernels.
  std::int64_t batch_size(const Model& /*model*/) const override { return 1; }
  double progress() const override { return static_cast<double>(done_) / names_.size(); }

 private:
  std::filesystem::path folder_;
  TensorInfo input_;
  PictureRequest request_;
  std::vector<std::string> names_;
  std::size_t done_ = 0;
};

}  // namespace

std::unique_ptr<Examples> examples_in(const std::filesystem::path& folder, const TensorInfo& input,
                                      const PictureRequest& request) {
  return std::make_unique<PictureExamples>(folder, input, request);
}

Tensor picture_tensor(const data::Picture& picture, const std::string& file,
                      const TensorInfo& input, const PictureRequest& request, bool is_noted) {
  const data::Preprocessing preprocessing = preprocessing_of(request);
  const data::Resampling resampling = resampling_of(request);
  const data::PictureInput fitted =
      blaming(file, [&] { return data::fit_picture(picture, input, preprocessing, resampling); });
  if (!is_noted) return fitted.tensor;
  std::string steps;
  for (const std::string& step : fitted.steps) steps += text(steps.empty() ? "" : ", ", step);
  const bool was_asked = !request.preset.empty() || !request.mean.empty() || !request.scale.empty();
  print_note(text(file, ": ", steps, was_asked ? "" : " (see --preprocess and --scale)"));
  return fitted.tensor;
}

}  // namespace netlift::cli
