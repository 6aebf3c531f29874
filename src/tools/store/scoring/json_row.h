#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/store/scoring/scorer.h"

namespace netlift::store {

/// Collects one row's inputs, which may come as JSON, and gives the model's answer as JSON.
class JsonRow {
 public:
  explicit JsonRow(Scorer& scorer) : scorer_(scorer) {}

  /// Adds a number or nested lists for the input or column `name`. With no name, the JSON may also
  /// be an object of those by name. Returns false if the JSON, or a member of it, is null.
  bool add(std::string_view name, std::string_view json);
  void add(std::string_view name, const Tensor& tensor);

  /// Scores the row. Call this or `answer` once.
  const Results& score();
  /// Scores the row. The JSON is an object by name if the inputs have names or if there are several
  /// outputs, and else the one output.
  std::string answer();

 private:
  Scorer& scorer_;
  std::vector<NamedTensor> inputs_;
};

}  // namespace netlift::store
