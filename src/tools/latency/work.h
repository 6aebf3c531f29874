#pragma once

#include <map>
#include <string>

#include "backends/cpu/kernels/target.h"
#include "tools/latency/key.h"

namespace netlift::latency {

/// Amounts of work by their kind, such as multiply-adds, tiles, or bytes that miss a cache. A
/// step's time is taken to be the sum of each amount times a cost that calibration finds for its
/// kind.
using Work = std::map<std::string, double, std::less<>>;

/// Raise this whenever `work_of` counts an existing kind differently, so that a stored table's
/// costs are fitted again. A new kind needs an entry among the substitutes in fit.cpp instead.
inline constexpr int counting_version = 1;

/// True for the kinds of work that count data which does not fit in some cache.
inline bool is_cache_miss(const std::string& kind) { return kind.find(" past ") != kind.npos; }

/// The work of one step on the target. It is empty if the step's time depends on data.
Work work_of(const Key& key, const kernels::Target& target);

}  // namespace netlift::latency
