#include "cli/loading.h"

#include <utility>

#include "base/fail.h"
#include "base/host.h"
#include "cli/terminal.h"
#include "tools/store/catalog/madlib.h"
#include "tools/store/catalog/store.h"
#include "tools/store/clients/connect.h"

namespace netlift::cli {

bool is_in_store(const Request& request) {
  return !request.database.place.empty() && !request.model.empty();
}

ModelSource::ModelSource(std::string model, const Request& request) : path_(std::move(model)) {
  const auto& [place, madlib_table, id] = request.database;
  require(!path_.empty() || !madlib_table.empty(), "MODEL is required");
  if (place.empty()) return;
  require(request.load.weights.empty(), "--weights cannot be given for a model from a database");
  const auto database = store::connect(place);
  if (madlib_table.empty()) {
    store::Store models(*database);
    package_ = models.fetch(models.find(path_));
    return;
  }
  package_ = store::MadlibTable(*database, madlib_table).fetch_normalizing(id);
}

Model ModelSource::load(const LoadOptions& options) const {
  if (!package_) return Model::load(path_, options);
  // Anyone who can write to the database may have chosen these bytes, so read them as a server
  // would.
  const Host host;
  return package_->load(options);
}

store::LoadedPackage ModelSource::pack(const LoadOptions& options) const {
  const Host host;
  if (!package_) return store::read_package(path_, options);
  const store::Package package{package_->files, options};
  return {package, package.load()};
}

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

Model load_model(const std::string& model, const Request& request) {
  Model loaded = ModelSource(model, request).load(request.load);
  print_notes(loaded);
  return loaded;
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
    Model model = source.load(options).with_feedback(request.feedback);
    milliseconds = watch.milliseconds();
    return model;
  };
  auto loaded = pipeline::load_for_data(load, request.load, request.inputs, request.predict);
  print_notes(loaded.model);
  return {std::move(loaded), std::move(source), milliseconds};
}

}  // namespace netlift::cli
