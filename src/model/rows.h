#pragma once

#include <span>

#include "netlift/model.h"

namespace netlift {

/// True only if it is proved that splitting a batch cannot change the model's answers.
/// `row_shapes` are the inputs' shapes without their first axis.
bool rows_are_independent(const Model& model,
                          std::span<const std::vector<std::int64_t>> row_shapes);

}  // namespace netlift
