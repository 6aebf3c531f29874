#pragma once

#include <vector>

#include "tools/train/mlp.h"

// The Trainer's operations on a whole set of examples. An Mlp handles one batch at a time.

namespace netlift::train {

History fit(Mlp& mlp, const Examples& examples, const FitOptions& options);

/// One update with all the examples. Fails if the loss is not finite.
Metrics step_on_all(Mlp& mlp, const Examples& examples);

Metrics evaluate_all(Mlp& mlp, const Examples& examples);

std::vector<DenseValues> gradients_on_all(Mlp& mlp, const Examples& examples);

}  // namespace netlift::train
