#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string_view>
#include <utility>
#include <vector>

#include "netlift/predict.h"
#include "netlift/table.h"
#include "pipeline/predict/inputs.h"
#include "pipeline/predict/labeler.h"
#include "pipeline/predict/sources.h"

namespace netlift::pipeline {

/// Runs a session on one set of inputs, and delivers the results in one of several ways. The
/// inputs can be read only once, so only one method that runs the model may be called.
class Runner {
 public:
  using Take = std::function<void(Prediction)>;

  /// What `gather` does with the ids, which can take more memory than the outputs.
  enum class Ids : std::uint8_t { drop, keep, keep_for_json };

  /// All but the inputs must outlive the runner.
  Runner(Session& session, const Labeler& labeler, ModelInputs inputs,
         const PredictOptions& options)
      : session_(session), labeler_(labeler), inputs_(std::move(inputs)), options_(options) {}

  /// Runs the model, and passes the prediction for each batch to `take`.
  void for_each_batch(const Take& take);

  /// Runs the model, and joins the batches into one prediction.
  Prediction gather(Ids ids);

  /// Runs the model, and writes CSV to `out`. `after_batch` is called after each batch's rows.
  void write_csv(std::ostream& out, const std::function<void()>& after_batch = {});

  /// Runs the model, and writes what the extension of `path` asks for. CSV and pictures are written
  /// batch by batch.
  void save(const std::filesystem::path& path, const PathsRead& paths_read);

  /// Writes what `gather` gave to a .npy, .npz, .json or .csv file.
  void save(const Prediction& prediction, const std::filesystem::path& path) const;

 private:
  struct BatchOutputs {
    std::vector<NamedTensor> outputs;
    // If it has rows, each output has as many.
    TextColumns ids;
  };

  void run_batches(const std::function<void(BatchOutputs)>& take, Ids ids = Ids::keep);
  Prediction prediction_of(BatchOutputs batch) const;
  void write_csv_rows(std::ostream& out, const std::function<void(const Take&)>& produce) const;

  Session& session_;
  const Labeler& labeler_;
  ModelInputs inputs_;
  const PredictOptions& options_;
};

/// Fails unless all names and cells are UTF-8. JSON would turn each other byte into U+FFFD, and so
/// make different ids equal. `advice` ends the message.
void require_utf8_ids(const TextColumns& ids, std::string_view advice);

}  // namespace netlift::pipeline
