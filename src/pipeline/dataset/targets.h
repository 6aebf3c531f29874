#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "netlift/tensor.h"
#include "netlift/train_options.h"

// Tells classes from quantities among the targets of `fit`.
namespace netlift::cli {

/// What each example should give, and the last layer that can give it.
struct Answers {
  /// A class number for each example, or a row of values.
  Tensor values;
  /// Of the classes; empty for quantities, and for columns that have no names.
  std::vector<std::string> labels;
  std::int64_t outputs = 0;
  std::string activation;
};

/// From the name of each example's class. Fails if there is only one class.
Answers classes_named(const std::vector<std::string>& names);

/// From a float64 table of [examples, columns]. `names` is empty or has those of its columns, and
/// `spellings` is empty or has each value as it was written. With no `loss`, it fails where whole
/// numbers may be either classes or quantities.
Answers answers_in(const Tensor& table, std::optional<Loss> loss,
                   std::vector<std::string> names = {},
                   const std::vector<std::string>& spellings = {});

}  // namespace netlift::cli
