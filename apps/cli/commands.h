#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "netlift/convert.h"
#include "netlift/options.h"
#include "netlift/predict_options.h"
#include "netlift/source.h"

// Each command is a function that takes its parsed command line and prints its result.
namespace netlift::cli {

/// The exit status.
enum class Status : std::uint8_t { done = 0, differs = 1, refused = 2 };

/// The database in which MODEL is a name, if any.
struct DatabaseRequest {
  /// An SQLite file or a PostgreSQL URL.
  std::string place;
  /// If this is set, the model is the row `id` of this table of MADlib's, and has no name.
  std::string madlib_table;
  std::optional<std::int64_t> id;
};

/// The part of the command line that the commands share: a model, its data, and how to run it.
struct Request {
  std::string model;
  DatabaseRequest database;
  LoadOptions load;
  bool has_limits = false;
  std::vector<Source> inputs;
  PredictOptions predict;
  SessionOptions session;
  /// Of the model's random operators.
  std::optional<std::uint64_t> seed;
  bool json = false;
};

struct InspectOptions {
  std::string save_weights;
  bool simplified = false;
};
Status inspect(const Request& request, const InspectOptions& options);

struct ViewRequest {
  std::string save;
  bool simplified = false;
  std::string color;
  bool measure = false;
  std::string table;
};
Status view(const Request& request, ViewRequest asked);

/// `target` is where the results are written; empty to print them.
Status run(const Request& request, const std::string& target);

struct CheckOptions {
  std::vector<Source> expectations;
  std::optional<double> tolerance;
};
Status check(const Request& request, const CheckOptions& options);

struct BenchOptions {
  std::optional<int> runs;
  int warmup = 3;
  std::optional<int> batch;
  std::uint64_t seed = 0;
  bool layers = false;
};
Status bench(const Request& request, const BenchOptions& options);

struct ConvertRequest {
  std::string to;
  std::string save;
  std::vector<std::string> metadata;
  ConvertOptions options;
};
Status convert(const Request& request, const ConvertRequest& asked);

/// Parses the command line and runs the command that it names.
Status execute(int argc, char** argv);

}  // namespace netlift::cli
