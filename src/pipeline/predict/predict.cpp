#include <optional>
#include <utility>

#include "base/fail.h"
#include "io/json/writer.h"
#include "model/loaded_model.h"
#include "netlift/predict.h"
#include "pipeline/predict/runner.h"
#include "tensor/class_scores.h"

namespace netlift {
namespace {

using io::Json;

Json classes_json(const Classes& classes, std::int64_t count) {
  std::vector<Json> rows(classes.rows());
  for (std::int64_t row = 0; row < classes.rows(); ++row) {
    rows[row] = Json::list(classes.top(count, row), [&](const ClassScore& one) {
      return Json::object({{"index", one.index},
                           {"label", classes.labels ? Json(one.label) : Json()},
                           {"score", one.score}});
    });
  }
  return rows;
}

Json ids_json(const TextColumns& ids) {
  pipeline::require_utf8_ids(ids, "");
  Json::Members columns;
  for (std::size_t column = 0; column < ids.names.size(); ++column) {
    columns.emplace_back(ids.names[column],
                         Json::list(ids.rows, [&](const auto& row) { return row[column]; }));
  }
  return Json::object(columns);
}

}  // namespace

std::int64_t Classes::rows() const {
  const std::int64_t count = scores ? class_count(scores) : 0;
  return count > 0 ? scores.size() / count : 0;
}

std::vector<ClassScore> Classes::top(std::int64_t count, std::int64_t row) const {
  require(row >= 0 && row < rows(), "output \"", output, "\" has ", rows(),
          " rows of class scores, so there is no row ", row);
  require(count >= 0, "the number of classes cannot be ", count);
  std::vector<ClassScore> best;
  for (const auto [index, score] : best_classes(scores, row, count)) {
    best.push_back({index, labels ? labels->at(index) : text(index), score});
  }
  return best;
}

std::vector<ClassScore> Prediction::top(std::int64_t count, std::int64_t row) const {
  if (!classes.empty()) return classes[0].top(count, row);
  const Tensor& first = outputs[0];
  return Classes{outputs.begin()->name, first}.top(count, row);
}

std::string Prediction::json(std::int64_t count) const {
  Json::Members best;
  for (const Classes& one : classes) best.emplace_back(one.output, classes_json(one, count));
  Json::Members members{{"outputs", Json::tensors(outputs)}, {"top", Json::object(best)}};
  if (!ids.names.empty()) members.emplace_back("ids", ids_json(ids));
  return Json::object(members).str();
}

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
