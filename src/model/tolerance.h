#pragma once

#include <optional>

#include "graph/graph.h"
#include "netlift/model.h"

// A tolerance is the largest error allowed in an output, as a fraction of its largest value.
namespace netlift {

inline constexpr double usual_tolerance = 1e-4;
/// For models whose weights or arithmetic are rounded to 16 bits.
inline constexpr double tolerance_of_16_bits = 1e-2;

/// Fails if the tolerance is negative or not finite.
void require_valid_tolerance(std::optional<double> tolerance);

/// True if any node outputs float16 or bfloat16.
bool computes_in_16_bits(const Graph& graph);

/// True if the model has 16-bit weights or arithmetic, or was loaded with Precision::fp16.
bool has_16_bit_weights(const Model& model);

}  // namespace netlift
