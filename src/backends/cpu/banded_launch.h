#pragma once

#include <optional>
#include <span>

#include "backends/cpu/kernels/target.h"
#include "runtime/step.h"

namespace netlift::runtime {

inline constexpr int most_members = 32;

/// One step that runs several band by band. All have a slicing, and the output of each but the last
/// is read only in slices, by later ones. Returns nothing if they are too small for that to pay.
std::optional<Step> banded_step(std::span<const Step> members, std::span<const Value> storage,
                                const Graph& graph, const kernels::Target& target);

}  // namespace netlift::runtime
