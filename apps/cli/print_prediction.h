#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/job.h"
#include "io/arrays/text_arrays.h"

namespace netlift::cli {

using Arrays = std::span<const NamedTensor>;

/// One output, and how it is to be shown.
struct Shown {
  const NamedTensor& output;
  /// No tensor if it is shown as plain values.
  Tensor scores;
  std::span<const std::string> labels;
};

/// Shows a run's outputs as classes or as values.
class Presenter {
 public:
  Presenter(const Job& job, const RunOptions& options);

  /// Fails if labels were asked for and suit no output.
  std::vector<Shown> shown(Arrays outputs) const;
  void print(const std::vector<Shown>& shown) const;
  void print_json(Arrays outputs, const io::TextColumns& ids) const;

  /// Adds columns of each row's best classes, if there are labels or --top was given.
  void add_labels(Arrays outputs, io::TextColumns& texts) const;

  /// How a CSV of the outputs is written.
  io::CsvOptions csv_options() const;

 private:
  const RunOptions& options_;
  bool has_pictures_;
  // Any number of classes may apply to a row, not just the best.
  bool is_multi_label_;
  std::vector<std::string> labels_;
};

}  // namespace netlift::cli
