#include "pipeline/predict/labeler.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "io/load.h"
#include "pipeline/common/metadata.h"
#include "pipeline/common/wording.h"
#include "pipeline/predict/options.h"
#include "tensor/class_scores.h"

namespace netlift::pipeline {
namespace {

// A few numbers computed from a picture may be a box or an angle. More than this are logits.
constexpr std::int64_t max_regression_width = 10;

// The outputs that a later layer of the file reads. One may be as wide as the classes by chance.
std::set<std::string> inner_outputs_of(const Model& model) {
  std::set<std::string> read;
  for (const Layer& layer : model.layers()) read.insert(layer.inputs.begin(), layer.inputs.end());
  std::set<std::string> inner;
  for (const TensorInfo& output : model.outputs()) {
    if (read.contains(output.name)) inner.insert(output.name);
  }
  return inner;
}

std::string class_counts_text(const Results& outputs) {
  std::string counts;
  for (const auto& [name, tensor] : outputs) {
    counts += text(counts.empty() ? "" : " and ", "output \"", name, "\" ",
                   class_count(tensor) > 0 ? text("has ", class_count(tensor), " classes")
                                           : text("holds no scores (", tensor.dtype(), ")"));
  }
  return counts;
}

// Every class of a multi-label model that is more likely to apply than not, as "cat|indoor".
std::string likely_labels(const Classes& classes, std::int64_t row) {
  std::string list;
  for (const ClassScore& one : classes.top(class_count(classes.scores), row)) {
    if (one.score > 0.5) list += text(list.empty() ? "" : "|", one.label);
  }
  return list;
}

}  // namespace

Labeler::Labeler(const Model& model, const PredictOptions& options)
    : top_(options.top), is_multi_label_(is_multi_label(model)) {
  std::vector<std::string> labels;
  if (!gives_labels(options)) {
    labels = stored_labels(model);
  } else if (const auto* file = std::get_if<std::filesystem::path>(&options.labels)) {
    labels = io::load_labels(*file, options.labels_encoding);
    labels_origin_ = file->string() + ": the file";
  } else {
    labels = std::get<std::vector<std::string>>(options.labels);
    labels_origin_ = "the list";
  }
  if (labels.empty() && !is_multi_label_) return;
  labels_ = std::make_shared<const std::vector<std::string>>(std::move(labels));
  std::set<std::string> inner = inner_outputs_of(model);
  is_multi_label_ &= inner.empty();
  if (labels_origin_.empty()) inner_outputs_ = std::move(inner);
}

std::optional<Classes> Labeler::classes_of(const NamedTensor& output, bool is_from_pictures) const {
  const auto& [name, tensor] = output;
  const std::int64_t count = class_count(tensor);
  if (labels_ && !inner_outputs_.contains(name)) {
    if (count > 0 && count == std::ssize(*labels_)) return Classes{name, tensor, labels_};
    if (const Tensor both = labels_->size() == 2 ? as_two_classes(tensor) : Tensor()) {
      return Classes{name, both, labels_};
    }
  }
  if (count < 2) return std::nullopt;
  const bool has_one_row_each = tensor.size() == tensor.shape()[0] * count;
  const bool are_scores =
      top_ || (has_one_row_each &&
               (are_probabilities(tensor) || (is_from_pictures && count > max_regression_width)));
  return are_scores ? std::optional(Classes{name, tensor}) : std::nullopt;
}

std::vector<Classes> Labeler::classes_in(const Results& outputs, bool is_from_pictures) const {
  std::vector<Classes> all;
  for (const NamedTensor& output : outputs) {
    if (auto classes = classes_of(output, is_from_pictures)) all.push_back(*std::move(classes));
  }
  if (!labels_origin_.empty() && std::ranges::count(all, labels_, &Classes::labels) == 0) {
    fail(labels_origin_, " has ", counted(std::ssize(*labels_), "label"), " but ",
         class_counts_text(outputs));
  }
  return all;
}

TextColumns Labeler::ids_and_labels(const Prediction& prediction) const {
  TextColumns texts = prediction.ids;
  for (const Classes& classes : prediction.classes) {
    if ((!classes.labels && !top_) || classes.rows() != std::ssize(texts.rows)) continue;
    const auto count = std::min<std::int64_t>(top_.value_or(1), class_count(classes.scores));
    // A table often carries the true class through in a column named "label".
    const bool is_name_free = std::ranges::count(texts.names, "label") == 0;
    const std::string name =
        prediction.outputs.size() == 1 && is_name_free ? "label" : classes.output + "_label";
    for (int rank = 1; rank <= count; ++rank) {
      texts.names.push_back(rank == 1 ? name : text(name, "_", rank));
    }
    for (std::int64_t row = 0; row < classes.rows(); ++row) {
      if (is_multi_label_ && !top_) {
        texts.rows[row].push_back(likely_labels(classes, row));
        continue;
      }
      for (ClassScore& one : classes.top(count, row))
        texts.rows[row].push_back(std::move(one.label));
    }
  }
  return texts;
}

std::vector<std::string> Labeler::score_headings() const {
  // With several labels to a row, the label column does not show which score is whose.
  return is_multi_label_ ? *labels_ : std::vector<std::string>();
}

}  // namespace netlift::pipeline
