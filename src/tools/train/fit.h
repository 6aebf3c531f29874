#pragma once

#include <vector>

#include "tools/train/mlp.h"

// What a Trainer does with whole sets of examples.

namespace netlift::train {

History fit(Stack& stack, const Examples& examples, const FitOptions& options);

/// One update with all the examples. Fails if the loss is not finite.
Metrics step_on_all(Stack& stack, const Examples& examples);

Metrics evaluate_all(Stack& stack, const Examples& examples);

std::vector<DenseValues> gradients_on_all(Stack& stack, const Examples& examples);

}  // namespace netlift::train
