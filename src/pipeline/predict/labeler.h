#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "netlift/predict.h"

namespace netlift::pipeline {

/// Recognises which of a model's outputs hold class scores, and gives the classes their names.
class Labeler {
 public:
  /// Reads the labels that the options give, or else those that are stored with the model.
  Labeler(const Model& model, const PredictOptions& options);

  /// The outputs that hold classes. Fails if the user gave labels that suit no output.
  std::vector<Classes> classes_in(const Results& outputs, bool is_from_pictures) const;

  /// The prediction's ids, followed by columns of each row's best classes if there are labels or
  /// PredictOptions::top is set.
  TextColumns ids_and_labels(const Prediction& prediction) const;

  /// Headings for the columns of scores in a CSV file; empty for the usual numbered ones.
  std::vector<std::string> score_headings() const;

 private:
  std::optional<Classes> classes_of(const NamedTensor& output, bool is_from_pictures) const;

  std::shared_ptr<const std::vector<std::string>> labels_;
  // How an error about the user's labels starts. Empty if the labels are the model's own.
  std::string labels_origin_;
  // Outputs that the model's own labels do not describe.
  std::set<std::string> inner_outputs_;
  std::optional<int> top_;
  bool is_multi_label_;
};

}  // namespace netlift::pipeline
