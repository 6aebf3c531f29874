#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/store/scoring/scorer.h"

namespace netlift::store {

/// One call of madlib_keras_predict or madlib_keras_predict_byom.
struct MadlibPrediction {
  using Labels = std::vector<std::optional<std::string>>;

  /// A row of MADlib's output table. With no rank it stands for an input that is NULL.
  struct Class {
    std::string class_name;
    std::optional<std::string> class_value;
    double prob = 0;
    std::optional<int> rank;
  };

  /// Reads an object that has the members below, any of which may be null but for `table`.
  static MadlibPrediction parse(std::string_view json);

  /// Fails if the arguments do not suit the model, which is to be given this many columns.
  void check(const Model& model, std::size_t columns) const;

  /// The classes to keep for one row, whose cells are float32. A row with a NULL has no cells.
  std::vector<Class> classes(Scorer& scorer, std::span<const Cell> cells) const;

  std::string table;
  std::optional<std::int64_t> id;
  double normalizing_const = 1;
  /// Keep this many classes of each output, and only those above the threshold.
  std::optional<std::int64_t> top;
  std::optional<double> threshold;
  std::int64_t dependent_count = 1;
  /// One for each output, or none.
  std::vector<std::string> class_names;
  /// One list for each output, or none. An empty list numbers the classes.
  std::vector<Labels> class_values;
};

}  // namespace netlift::store
