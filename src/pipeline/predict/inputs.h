#pragma once

#include <chrono>
#include <vector>

#include "cli/arguments.h"
#include "cli/examples.h"
#include "cli/source.h"
#include "netlift/model.h"
#include "netlift/results.h"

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

/// A model, and the inputs that the command line gave for it.
struct Job {
  ModelSource source;
  Model model;
  /// What the model was loaded with, including the inner tensors that became inputs.
  LoadOptions options;
  double load_milliseconds = 0;
  std::vector<NamedTensor> inputs;
  bool has_pictures = false;
  /// The names of the files that gave pictures, without the folder that was named.
  std::vector<std::string> picture_names;
  /// Stands in for `inputs` until they are read.
  std::unique_ptr<Examples> examples;

  /// Loads the model again after a change to `options`.
  void reload();
  /// Gives a model that has no weights random ones, so that it can be timed.
  void make_up_missing_weights(std::uint64_t seed);
};

/// Loads the model and its inputs. The reader's notes, and what was done to each picture, go to
/// standard error.
Job prepare(const Request& request);

/// The same, but if the only file is a table or a folder, it is left in Job::examples.
Job prepare_to_stream(const Request& request);

/// All of what was given, as the tensor of its name takes it.
Tensor tensor_of(const Given& given, const Model& model, const Request& request);

/// Shows what the reader had to assume, on standard error.
void print_notes(const Model& model);

}  // namespace netlift::cli
