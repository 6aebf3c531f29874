#include <optional>
#include <utility>

#include "model/loaded_model.h"
#include "netlift/predict.h"
#include "pipeline/predict/runner.h"

namespace netlift {

struct Predictor::Parts {
  Parts(std::unique_ptr<Session> own, Session& used, PredictOptions given)
      : own_session(std::move(own)),
        session(used),
        options(std::move(given)),
        labeler(session.model(), options) {
    options.on_note = [this, forward = std::move(options.on_note)](const Note& note) {
      notes.push_back(note);
      if (forward) forward(note);
    };
  }

  pipeline::Runner runner_for(const Sources& sources) {
    notes.clear();
    const Model& model = session.model();
    const Limits& limits = ModelAccess::loaded(model).network.limits;
    const auto pictures =
        model.inputs().size() == 1 ? pipeline::as_picture_set(sources.list) : std::nullopt;
    auto open =
        pictures ? std::vector{*pictures} : pipeline::open_sources(sources.list, options, limits);
    pipeline::split_sources(open, model);
    return {session, labeler, pipeline::match_inputs(open, model, options), options};
  }

  Prediction finished(Prediction prediction) {
    prediction.notes = std::exchange(notes, {});
    // Inside the pipeline, rows with no cells count the examples. A user has no need of them.
    if (prediction.ids.names.empty()) prediction.ids = {};
    return prediction;
  }

  // Null if the session is the caller's.
  std::unique_ptr<Session> own_session;
  Session& session;
  PredictOptions options;
  pipeline::Labeler labeler;
  // The notes that have not been handed to the caller in a result yet.
  std::vector<Note> notes;
};

Predictor::Predictor(const Model& model, PredictOptions options,
                     const SessionOptions& session_options) {
  auto own = std::make_unique<Session>(model, session_options);
  Session& session = *own;
  parts_ = std::make_unique<Parts>(std::move(own), session, std::move(options));
}

Predictor::Predictor(Session& session, PredictOptions options)
    : parts_(std::make_unique<Parts>(nullptr, session, std::move(options))) {}

Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

Prediction Predictor::predict(const Sources& sources) {
  return parts_->finished(parts_->runner_for(sources).gather(pipeline::Runner::Ids::keep));
}

void Predictor::for_each_batch(const Sources& sources,
                               const std::function<void(Prediction)>& take) {
  parts_->runner_for(sources).for_each_batch(
      [&](Prediction prediction) { take(parts_->finished(std::move(prediction))); });
}

std::vector<Note> Predictor::save(const Sources& sources, const std::filesystem::path& path) {
  pipeline::PathsRead paths_read{session().model().paths(), pipeline::paths_of(sources.list)};
  if (const auto* labels = std::get_if<std::filesystem::path>(&parts_->options.labels)) {
    paths_read.files.push_back(*labels);
  }
  parts_->runner_for(sources).save(path, paths_read);
  return std::exchange(parts_->notes, {});
}

Session& Predictor::session() { return parts_->session; }

Prediction predict(const Model& model, const Sources& sources, const PredictOptions& options) {
  return Predictor(model, options).predict(sources);
}

}  // namespace netlift
