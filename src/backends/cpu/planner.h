#pragma once

#include <memory>

#include "backends/cpu/backend.h"

namespace netlift::cpu {

/// Chooses a segment's steps. Their weights are packed when the first plan is made.
std::unique_ptr<runtime::Planner> make_planner(Backend& backend, const Graph& segment,
                                               const runtime::ShapeSolver& solver);

}  // namespace netlift::cpu
