#pragma once

#include <span>

#include "netlift/model.h"

namespace netlift {

/// True only if it is proved that splitting a batch cannot change the model's answers.
/// `row_shapes` are the inputs' shapes without their first axis.
bool rows_are_independent(const Model& model,
                          std::span<const std::vector<std::int64_t>> row_shapes);

/// True if the model feeds outputs back whatever the batch size. Its rows then follow each other in
/// time, so each needs a run of its own.
bool rows_are_steps(const Model& model);

}  // namespace netlift
