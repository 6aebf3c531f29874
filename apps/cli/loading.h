#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/commands.h"
#include "pipeline/predict/inputs.h"
#include "tools/store/catalog/package.h"

namespace netlift::cli {

/// True if MODEL is a name in a database's store.
bool is_in_store(const Request& request);

/// What MODEL stands for: a path, a name in the store, or a row of one of MADlib's tables.
/// A database is read once, so every load gives the same version.
class ModelSource {
 public:
  ModelSource(std::string model, const Request& request);

  Model load(const LoadOptions& options) const;

  /// Loads the model, and collects its files for adding to a store.
  store::LoadedPackage pack(const LoadOptions& options) const;

 private:
  std::string path_;
  std::optional<store::Package> package_;
};

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// The model that a request names, with the request's data as its inputs.
struct LoadedRequest : pipeline::ModelWithInputs {
  ModelSource source;
  double load_milliseconds = 0;

  /// Loads the model again after a change to `load_options`.
  void reload();
  /// Gives a model that has no weights random ones, so that it can be timed.
  void make_up_missing_weights(std::uint64_t seed);
};

/// Loads a model that needs no data, and prints its notes. `model` is as for ModelSource.
Model load_model(const std::string& model, const Request& request);

/// Loads the model, reads all of the data, and prints the model's notes.
LoadedRequest load_request(const Request& request);

/// The same, but a table or a set of pictures is left to be read in batches.
LoadedRequest load_request_to_stream(const Request& request);

}  // namespace netlift::cli
