#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/store/scoring/scorer.h"

namespace netlift::store {

/// The arguments of one call of madlib_keras_predict or madlib_keras_predict_byom.
struct MadlibPrediction {
  using Labels = std::vector<std::optional<std::string>>;

  /// A row of MADlib's output table. It has no rank if an input was NULL.
  struct Class {
    std::string class_name;
    std::optional<std::string> class_value;
    double prob = 0;
    std::optional<int> rank;
  };

  /// Reads the JSON object that madlib.sql builds. Its keys are the data members below, and all but
  /// `table` may be null.
  static MadlibPrediction parse(std::string_view json);

  /// Fails if the arguments do not suit the model, which is to be given this many columns.
  void check(const Model& model, std::size_t columns) const;

  /// The classes to keep for one row of float32 arrays. For a row with a NULL, pass no arrays.
  std::vector<Class> classes(Scorer& scorer, std::span<const InputView> row) const;

  /// The table of models, and the model_id or mst_key of the one to use.
  std::string table;
  std::optional<std::int64_t> id;
  /// Every input is divided by this.
  double normalizing_const = 1;
  /// Keep this many classes of each output, and only those above the threshold.
  std::optional<std::int64_t> top;
  std::optional<double> threshold;
  /// MADlib's name for the number of outputs.
  std::int64_t dependent_count = 1;
  /// One for each output, or none.
  std::vector<std::string> class_names;
  /// One list for each output, or none. An empty list numbers the classes.
  std::vector<Labels> class_values;
};

}  // namespace netlift::store
