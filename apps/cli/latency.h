#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "netlift/latency.h"

namespace netlift::cli {

/// What the `latency` commands take besides a Request, whose options apply to each model.
struct LatencyRequest {
  std::vector<std::string> models;
  std::string table;
  std::string style;
  std::string spelling;
  std::optional<int> threads;
  std::optional<double> seconds;
  std::optional<double> budget;
  bool csv = false;
  std::string plot;
};

Status latency_keys(const Request& request, const LatencyRequest& options);
Status latency_calibrate(const Request& request, const LatencyRequest& options);
Status latency_predict(const Request& request, const LatencyRequest& options);
Status latency_validate(const Request& request, const LatencyRequest& options);

/// Loads one of the models, and shows its notes.
Model load_for_latency(const std::string& path, const Request& request);

/// Formats a time with about four significant digits.
std::string latency_text(double milliseconds);

}  // namespace netlift::cli
