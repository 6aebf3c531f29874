#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace netlift::latency {

/// The networks that calibration times. Steps are measured inside whole networks, where the caches
/// hold what they would in use. Each number gives a different network, which runs on
/// `sample_inputs`.
Graph calibration_network(std::uint32_t number);

/// Between them, the first this many networks contain every kind of work.
inline constexpr std::uint32_t covering_networks = 30;

}  // namespace netlift::latency
