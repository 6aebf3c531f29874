#pragma once

#include <cstdint>
#include <string>

#include "netlift/train.h"
#include "pipeline/dataset/dataset.h"

namespace netlift::cli {

/// What `fit` reports when it has finished.
struct FitReport {
  const pipeline::Dataset& dataset;
  const History& history;
  std::string file;
  std::int64_t parameters;
  std::int64_t bytes;

  void print() const;
  void print_json() const;
};

/// The text beside the progress bar, such as "epoch 3, loss 0.41, accuracy 87.50%".
std::string progress_text(const FitProgress& progress);

}  // namespace netlift::cli
