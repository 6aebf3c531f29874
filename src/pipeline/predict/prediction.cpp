#include "pipeline/predict/prediction.h"

#include <algorithm>

#include "base/fail.h"
#include "io/json/reader.h"
#include "io/json/writer.h"
#include "netlift/predict.h"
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

void pipeline::require_utf8_ids(const TextColumns& ids, std::string_view advice) {
  const auto check = [&](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      require(io::is_utf8(word), "\"", word, "\" is not UTF-8, which JSON needs", advice);
    }
  };
  check(ids.names);
  std::ranges::for_each(ids.rows, check);
}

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

}  // namespace netlift
