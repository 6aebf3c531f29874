#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "netlift/tensor.h"
#include "netlift/train_options.h"
#include "pipeline/common/wording.h"

// Decides whether the targets of training are classes or quantities.
namespace netlift::pipeline {

/// What the model should give for each example, and the last layer that can give it.
struct Targets {
  /// A class index for each example, or a row of values.
  Tensor values;
  /// The classes' names. Empty for quantities, and for one-hot columns that have no names.
  std::vector<std::string> labels;
  /// The size and the activation of the last layer.
  std::int64_t outputs = 0;
  std::string activation;
};

/// Targets from the name of each example's class. Fails if there is only one class.
Targets class_targets(const std::vector<std::string>& names, const Warn& warn);

/// Targets from a float64 table of [examples, columns]. `names` is empty or has the columns' names,
/// and `spellings` is empty or has each value as it was written. With no `loss`, this fails if
/// whole numbers could be either classes or quantities.
Targets numeric_targets(const Tensor& table, std::optional<Loss> loss,
                        std::vector<std::string> names, const std::vector<std::string>& spellings,
                        const Warn& warn);

}  // namespace netlift::pipeline
