#include "base/error_context.h"
#include "base/text/suggestion.h"
#include "cli/examples.h"
#include "cli/picture_feeder.h"
#include "cli/terminal.h"
#include "io/arrays/stack.h"
#include "io/load.h"
#include "io/pictures/folder.h"

namespace netlift::cli {
namespace {

class PictureExamples : public Examples {
 public:
  PictureExamples(std::filesystem::path folder, PictureFeeder feeder)
      : folder_(std::move(folder)), feeder_(std::move(feeder)) {
    io::PictureFolder listing = io::list_pictures(folder_);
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
    io::Stack stack;
    for (; count > 0 && done_ < names_.size(); --count, ++done_) {
      batch.place = (folder_ / names_[done_]).string();
      const Tensor tensor =
          feeder_.tensor_of(std::get<io::Picture>(io::load(batch.place)), batch.place);
      with_context(batch.place, [&] { stack.add(tensor); });
      batch.ids.rows.push_back({names_[done_]});
    }
    batch.inputs.push_back({feeder_.input().name, stack.take()});
    return batch;
  }

  // Pictures differ in size, and one is work enough for the kernels.
  std::int64_t batch_size(const Model& /*model*/) const override { return 1; }
  double progress() const override { return static_cast<double>(done_) / names_.size(); }
  std::vector<std::string> picture_names() const override { return names_; }

 private:
  std::filesystem::path folder_;
  PictureFeeder feeder_;
  std::vector<std::string> names_;
  std::size_t done_ = 0;
};

}  // namespace

std::unique_ptr<Examples> examples_in(const std::filesystem::path& folder, const TensorInfo& input,
                                      const Model& model, const PictureRequest& request) {
  return std::make_unique<PictureExamples>(folder, PictureFeeder(model, input, request));
}

}  // namespace netlift::cli
