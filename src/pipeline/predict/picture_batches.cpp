#include <utility>

#include "base/error_context.h"
#include "io/arrays/stack.h"
#include "pipeline/predict/batches.h"
#include "pipeline/predict/picture_feeder.h"

namespace netlift::pipeline {
namespace {

class PictureBatches : public BatchReader {
 public:
  PictureBatches(std::vector<PictureFile> files, PictureFeeder feeder)
      : files_(std::move(files)), feeder_(std::move(feeder)) {}

  std::optional<Batch> next(std::int64_t count) override {
    if (done_ == files_.size()) return std::nullopt;
    Batch batch{.ids = {{"file"}}};
    io::Stack stack;
    for (; count > 0 && done_ < files_.size(); --count, ++done_) {
      const auto& [id, file] = files_[done_];
      batch.place = source_name(file);
      const Tensor tensor = feeder_.tensor_of(load_picture(file), batch.place);
      with_context(batch.place, [&] { stack.add(tensor); });
      batch.ids.rows.push_back({id});
    }
    batch.inputs.push_back({feeder_.input().name, stack.take()});
    return batch;
  }

  // Pictures may differ in size, and a single one already keeps the kernels busy.
  std::int64_t batch_size(const Model& /*model*/) const override { return 1; }
  double progress() const override { return static_cast<double>(done_) / files_.size(); }

 private:
  std::vector<PictureFile> files_;
  PictureFeeder feeder_;
  std::size_t done_ = 0;
};

}  // namespace

std::unique_ptr<BatchReader> read_batches(const PictureSet& pictures, const TensorInfo& input,
                                          const Model& model, const PredictOptions& options) {
  return std::make_unique<PictureBatches>(pictures.files, PictureFeeder(model, input, options));
}

}  // namespace netlift::pipeline
