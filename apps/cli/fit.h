#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "netlift/train_options.h"
#include "pipeline/dataset/dataset.h"

namespace netlift::cli {

struct FitRequest {
  pipeline::DatasetOptions dataset;
  std::string save;

  std::vector<int> hidden;
  std::optional<std::string> activation;
  std::optional<int> samples;
  bool keeps_scale = false;

  std::string optimizer = "adam";
  std::optional<double> learning_rate;
  std::optional<double> momentum;
  Regularizer regularizer;
  std::optional<int> epochs;
  int batch = 32;
  double validation = 0.2;
  std::uint64_t seed = 0;
};

/// Trains dense layers: as a new model, or on top of the model that the request names.
Status fit(const Request& request, const FitRequest& asked);

}  // namespace netlift::cli
