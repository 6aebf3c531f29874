#include "netlift/predict.h"

#include <set>

#include "api/c/boundary.h"
#include "netlift/c_io.h"

namespace c = netlift::c;

struct netlift_predict_options : netlift::PredictOptions {};

struct netlift_prediction {
  explicit netlift_prediction(netlift::Prediction result) : prediction(std::move(result)) {
    for (const auto& [name, tensor] : prediction.outputs)
      outputs.push_back(c::expose(name, tensor));
  }

  netlift::Prediction prediction;
  std::vector<netlift_tensor> outputs;
  // The labels that have been handed out. A set never moves its elements.
  std::set<std::string> labels;
};

namespace {

netlift::Source to_source(const netlift_source& source) {
  const char* input = source.input == nullptr ? "" : source.input;
  if (source.data == nullptr && source.size == 0) {
    return {input, std::filesystem::path(c::non_null(source.path, "a source's path and data"))};
  }
  netlift::MemoryFile file{
      c::non_null(static_cast<const std::byte*>(source.data), source.size, "a source's data")};
  if (source.path != nullptr) file.name = source.path;
  return {input, std::move(file)};
}

}  // namespace

netlift_error* netlift_predict_options_new(netlift_predict_options** options) {
  return c::return_through(options, [] { return new netlift_predict_options(); });
}

netlift_error* netlift_predict_options_set(netlift_predict_options* options, const char* name,
                                           const char* value) {
  return c::catch_errors([&] {
    c::non_null(options, "the options")
        ->set(c::non_null(name, "the name"), c::non_null(value, "the value"));
  });
}

void netlift_predict_options_free(netlift_predict_options* options) { delete options; }

netlift_error* netlift_predict(netlift_session* session, const netlift_source* sources,
                               size_t count, const netlift_predict_options* options,
                               netlift_prediction** prediction) {
  return c::return_through(prediction, [&] {
    std::vector<netlift::Source> list;
    for (const netlift_source& source : c::non_null(sources, count, "the sources")) {
      list.push_back(to_source(source));
    }
    netlift::Predictor predictor(c::session_of(session),
                                 c::or_default<netlift::PredictOptions>(options));
    return new netlift_prediction(predictor.predict(std::move(list)));
  });
}

netlift_error* netlift_predict_file(netlift_session* session, const char* path,
                                    const netlift_predict_options* options,
                                    netlift_prediction** prediction) {
  const netlift_source source{.path = path};
  return netlift_predict(session, &source, 1, options, prediction);
}

const netlift_tensor* netlift_prediction_outputs(const netlift_prediction* prediction,
                                                 size_t* count) {
  return c::tensor_list(prediction, &netlift_prediction::outputs, count);
}

netlift_error* netlift_prediction_top(netlift_prediction* prediction, int64_t row,
                                      netlift_class_score* classes, size_t capacity,
                                      size_t* count) {
  std::size_t written = 0;
  netlift_error* error = c::catch_errors([&] {
    netlift_prediction& self = *c::non_null(prediction, "the prediction");
    const std::span<netlift_class_score> best = c::non_null(classes, capacity, "the classes");
    for (const auto& [index, label, score] : self.prediction.top(std::ssize(best), row)) {
      best[written] = {index, self.labels.insert(label).first->c_str(), score};
      ++written;
    }
  });
  if (count != nullptr) *count = written;
  return error;
}

const char* netlift_prediction_id(const netlift_prediction* prediction, size_t row, size_t column) {
  if (prediction == nullptr) return nullptr;
  const auto& rows = prediction->prediction.ids.rows;
  return row < rows.size() && column < rows[row].size() ? rows[row][column].c_str() : nullptr;
}

const char* netlift_prediction_note(const netlift_prediction* prediction, size_t index) {
  if (prediction == nullptr || index >= prediction->prediction.notes.size()) return nullptr;
  return prediction->prediction.notes[index].text.c_str();
}

void netlift_prediction_free(netlift_prediction* prediction) { delete prediction; }
