#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "netlift/model.h"
#include "netlift/predict_options.h"
#include "pipeline/predict/sources.h"

namespace netlift::pipeline {

/// Some examples as a model's inputs.
struct Batch {
  std::vector<NamedTensor> inputs;
  /// A row for each example, with its id columns or its file's name.
  TextColumns ids;
  /// Where the examples came from, such as "iris.csv: rows 2 to 151". An error starts with it.
  std::string place;
};

/// Reads the rows of a table or a set of pictures a batch at a time, so that memory use does not
/// grow with the data. The PredictOptions that a reader is made with must outlive it.
class BatchReader {
 public:
  static constexpr std::int64_t all = std::numeric_limits<std::int64_t>::max();

  virtual ~BatchReader() = default;
  /// The next `count` examples, or as many as are left. The first call gives at least one.
  virtual std::optional<Batch> next(std::int64_t count) = 0;
  /// How many examples the model should take at a time. It is `all` if splitting could change the
  /// answer.
  virtual std::int64_t batch_size(const Model& model) const = 0;
  /// How much has been read, from 0 to 1.
  virtual double progress() const = 0;

  /// All remaining examples as one tensor for each input.
  std::vector<NamedTensor> read_all() { return next(all).value_or(Batch{}).inputs; }
};

/// Feeds `inputs` from a table's columns.
std::unique_ptr<BatchReader> read_batches(OpenSource::Table table,
                                          const std::vector<TensorInfo>& inputs, const Model& model,
                                          const PredictOptions& options);

/// Feeds `input` from pictures, in their order.
std::unique_ptr<BatchReader> read_batches(const PictureSet& pictures, const TensorInfo& input,
                                          const Model& model, const PredictOptions& options);

}  // namespace netlift::pipeline
