#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "netlift/train_options.h"

namespace netlift::cli {

struct FitRequest {
  std::string data;
  std::vector<std::string> targets;
  std::string save;

  std::vector<int> hidden;
  std::optional<std::string> activation;
  /// Told from the targets, unless it is given.
  std::optional<Loss> loss;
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

/// Trains a new model, unless the request names one.
Status fit(const Request& request, const FitRequest& asked);

}  // namespace netlift::cli
