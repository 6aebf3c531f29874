#include "cli/loaded_request.h"

#include <utility>

#include "cli/terminal.h"

namespace netlift::cli {

void LoadedRequest::reload() {
  const Stopwatch watch;
  model = source.load(load_options);
  load_milliseconds = watch.milliseconds();
}

void LoadedRequest::make_up_missing_weights(std::uint64_t seed) {
  if (model.has_weights()) return;
  load_options.random_weights_seed = seed;
  reload();
}

LoadedRequest load_request(const Request& request) {
  LoadedRequest loaded = load_request_to_stream(request);
  loaded.inputs.read_all();
  return loaded;
}

LoadedRequest load_request_to_stream(const Request& request) {
  ModelSource source(request.model, request);
  double milliseconds = 0;
  const auto load = [&](const LoadOptions& options) {
    const Stopwatch watch;
    Model model = source.load(options);
    milliseconds = watch.milliseconds();
    return model;
  };
  auto loaded = pipeline::load_for_data(load, request.load, request.inputs, request.predict);
  print_notes(loaded.model);
  return {std::move(loaded), std::move(source), milliseconds};
}

}  // namespace netlift::cli
