#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/store/scoring/scorer.h"

namespace netlift::store {

/// The inputs of one row, as JSON gives them.
struct JsonRow {
  /// Adds a number or nested arrays for the input `name`. With no name it may also be an object of
  /// those by name. Returns false for JSON's null, as the whole or as a member.
  bool add(const Model& model, std::string_view name, std::string_view json);

  std::vector<Cell> cells() const;

  /// Scores the row. The JSON is an object by name if the inputs have names or if there are several
  /// outputs, and else the one output. What is not finite is null.
  std::string answer(Scorer& scorer) const;

  std::vector<NamedTensor> inputs;
};

}  // namespace netlift::store
