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

/// What a model that the new layers go on takes from a table.
struct BaseInput {
  DType dtype = DType::float32;
  /// Those that it was trained on, if it remembers. --columns takes their place.
  TrainedColumns columns;
};

/// Reads --data and --target: a table, arrays, or a folder of classes.
Lessons read_lessons(const FitRequest& asked, const Request& request, const BaseInput& base);

}  // namespace netlift::cli
