#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "netlift/latency_prediction.h"
#include "netlift/model.h"

namespace netlift {

/// Whose keys a table has: netlift's, for its own plan, or PaddleSlim's, for unfused Paddle ops.
enum class LatencyStyle : std::uint8_t {
  netlift,
  paddleslim,  // As its TableLatencyEvaluator spells them.
  light_nas,
};

struct CalibrationOptions {
  LatencyStyle style = LatencyStyle::netlift;
  /// 0 stands for the cores that the process may use.
  int threads = 0;
  Precision precision = Precision::as_saved;
  /// About how long to measure, up to 280. With less, it still tries every kernel once.
  double seconds = 120;
  /// Gets the share that is done. It may throw to stop the work.
  std::function<void(double)> progress;
};

/// How long kernels take on one machine, with one number of threads and one precision.
/// It is immutable and cheap to copy, and any number of threads may use it.
///
///     auto table = netlift::LatencyTable::load("laptop.txt");
///     double milliseconds = table.predict_architecture(json).milliseconds;
///
/// A model needs no weights. A free batch is taken to be 1, and any other size must be fixed.
class NETLIFT_API LatencyTable {
 public:
  /// Reads netlift's table, or either of PaddleSlim's text formats.
  static LatencyTable load(const std::filesystem::path& path);
  /// Measures this machine. A table in a style of PaddleSlim's starts empty.
  static LatencyTable calibrate(const CalibrationOptions& options = {});

  /// This table with the models' kernels that it lacks, measured now. Throws if the table is
  /// from another kind of machine or another netlift. `progress` is as in CalibrationOptions.
  LatencyTable with_kernels_of(std::span<const Model> models,
                               const std::function<void(double)>& progress = {}) const;
  /// Whatever was at `path` is replaced only once the table is complete.
  void save(const std::filesystem::path& path) const;

  /// Runs no kernel.
  Latency predict(const Model& model) const;
  /// The same for the content of a model's file, such as Keras's `model.to_json()`.
  Latency predict_architecture(std::string_view content, const LoadOptions& options = {}) const;
  /// The median of about `seconds` of runs here, with the table's threads and precision.
  double measure(const Model& model, double seconds = 0.3) const;

  LatencyStyle style() const;
  /// The machine and the settings, in one line.
  std::string description() const;
  /// True if the table names another kind of machine than this. Light-NAS's names none.
  bool is_from_another_machine() const;
  int threads() const;
  Precision precision() const;
  /// The number of measured entries.
  std::size_t size() const;

 private:
  struct Content;
  explicit LatencyTable(Content content);

  std::shared_ptr<const Content> content_;
};

/// The model's kernels with their keys, for this machine and as yet unknown.
NETLIFT_API std::vector<KernelLatency> latency_keys(const Model& model,
                                                    LatencyStyle style = LatencyStyle::netlift,
                                                    int threads = 0);

}  // namespace netlift
