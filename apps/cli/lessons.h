#pragma once

#include <string>
#include <vector>

#include "cli/answers.h"
#include "cli/fit.h"
#include "netlift/tensor.h"

// What `fit` learns from.
namespace netlift::cli {

struct Lessons {
  /// With the examples along the first axis. No tensor for pictures, which are read one by one.
  Tensor inputs;
  /// The files of the pictures.
  std::vector<std::string> pictures;
  /// The names of the table's columns that are the inputs, if it has a header.
  std::vector<std::string> columns;
  Answers answers;
};

/// Reads --data and --target: a table, arrays, or a folder of classes. Unless --columns says
/// otherwise, a table with a header gives the `known_columns`, if there are any.
Lessons read_lessons(const FitRequest& asked, const TableRequest& table,
                     const std::vector<std::string>& known_columns);

}  // namespace netlift::cli
