#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace netlift::latency {

/// The networks that calibration times. Steps are measured inside whole networks, where the caches
/// hold what they would in use. Each number gives another, and the first `covering_networks` have
/// between them every kind of work. They take `sample_inputs`.
Graph calibration_network(std::uint32_t number);

inline constexpr std::uint32_t covering_networks = 30;

}  // namespace netlift::latency
