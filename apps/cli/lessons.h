#pragma once

#include <string>
#include <vector>

#include "cli/answers.h"
#include "cli/fit.h"
#include "cli/remembered.h"
#include "netlift/tensor.h"

// What `fit` learns from.
namespace netlift::cli {

struct Lessons {
  /// With the examples along the first axis. No tensor for pictures, which are read one by one.
  Tensor inputs;
  /// The files of the pictures.
  std::vector<std::string> pictures;
  /// Empty unless it is a table.
  TrainedColumns columns;
  Answers answers;
};

/// Reads --data and --target: a table, arrays, or a folder of classes. Unless --columns says
/// otherwise, a table gives the `known_columns`, if there are any.
Lessons read_lessons(const FitRequest& asked, const TableRequest& table,
                     const TrainedColumns& known_columns);

}  // namespace netlift::cli
