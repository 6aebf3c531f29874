#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "netlift/model.h"

// Questions about a model's tensors, as the public API describes them.
namespace netlift::pipeline {

/// An input, an output or an inner tensor; null if the model has none of this name.
const TensorInfo* find_tensor(const Model& model, const std::string& name);

bool is_input(const Model& model, const std::string& name);

/// `sizes`, with its free size, if it has one, chosen so that the shape holds `count` values.
/// Nothing if no choice does, or if several sizes are free.
std::optional<std::vector<std::int64_t>> sizes_holding(std::span<const std::int64_t> sizes,
                                                       std::int64_t count);

/// `sizes` after a batch axis of 1.
std::vector<std::int64_t> with_batch_axis(std::vector<std::int64_t> sizes);

/// The shape as "[?, 224, 224, 3]", or "[...]" if the rank is unknown.
std::string shape_text(const TensorInfo& tensor);

}  // namespace netlift::pipeline
