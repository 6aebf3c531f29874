#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "netlift/convert.h"
#include "netlift/latency.h"
#include "netlift/options.h"
#include "netlift/predict_options.h"
#include "netlift/source.h"
#include "netlift/train_options.h"
#include "pipeline/dataset/dataset.h"

// Each command is a function that takes its parsed command line and prints its result. The
// two that can finish and still not succeed return a Status; the others throw or succeed.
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
  /// For `run`: see Model::with_feedback.
  std::map<std::string, std::string> feedback;
  bool json = false;
};

struct InspectOptions {
  std::string save_weights;
  bool simplified = false;
};
void inspect(const Request& request, const InspectOptions& options);

struct ViewRequest {
  std::string save;
  bool simplified = false;
  std::string color;
  bool measure = false;
  std::string table;
};
void view(const Request& request, ViewRequest asked);

/// `target` is where the results are written; empty to print them.
void run(const Request& request, const std::string& target);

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
void bench(const Request& request, const BenchOptions& options);

struct ConvertRequest {
  std::string to;
  std::string save;
  ConvertOptions options;
};
void convert(const Request& request, const ConvertRequest& asked);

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

void latency_keys(const Request& request, const LatencyRequest& options);
void latency_calibrate(const Request& request, const LatencyRequest& options);
Status latency_predict(const Request& request, const LatencyRequest& options);
void latency_validate(const Request& request, const LatencyRequest& options);

/// What the `store` commands take besides a Request.
struct StoreRequest {
  std::string name;
  std::string description;
  std::string save;
};

void store_add(const Request& request, const StoreRequest& options);
void store_list(const Request& request, const StoreRequest& options);
void store_get(const Request& request, const StoreRequest& options);
void store_remove(const Request& request, const StoreRequest& options);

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
void fit(const Request& request, const FitRequest& asked);

/// Parses the command line and runs the command that it names.
Status execute(int argc, char** argv);

}  // namespace netlift::cli
