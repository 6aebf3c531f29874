#pragma once

#include <chrono>
#include <cstdint>

#include "cli/model_source.h"
#include "pipeline/predict/loading.h"

namespace netlift::cli {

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

/// Loads the model, reads all of the data, and prints the model's notes.
LoadedRequest load_request(const Request& request);

/// The same, but a table or a set of pictures is left to be read in batches.
LoadedRequest load_request_to_stream(const Request& request);

}  // namespace netlift::cli
