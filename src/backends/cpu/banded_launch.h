#pragma once

#include <optional>

#include "backends/cpu/tasks.h"

namespace netlift::cpu {

inline constexpr int most_members = 32;

/// One launch that runs several steps band by band. All have a slicing, and the output of each but
/// the last is read only in slices, by later ones. Returns nothing if they are too small for that
/// to pay.
std::optional<Launch> banded_launch(const Schedule& schedule, const Tasks& tasks,
                                    kernels::Range steps, const Shapes& shapes,
                                    const kernels::Target& target);

}  // namespace netlift::cpu
