#pragma once

#include <optional>

#include "graph/graph.h"
#include "netlift/model.h"

// How far an output may be from what is expected, as a share of its largest value.
namespace netlift {

inline constexpr double usual_tolerance = 1e-4;
/// Where weights or arithmetic are rounded to 16 bits.
inline constexpr double tolerance_of_16_bits = 1e-2;

/// Fails on a negative or an infinite one.
void require_valid_tolerance(std::optional<double> tolerance);

/// True if a node gives float16 or bfloat16.
bool computes_in_16_bits(const Graph& graph);

/// True if the file holds weights of 16 bits or computes in those, or the model was loaded so.
bool has_16_bit_weights(const Model& model);

}  // namespace netlift
