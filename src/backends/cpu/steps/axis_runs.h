#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backends/cpu/steps/lowering.h"
#include "tensor/extents.h"

namespace netlift::cpu {

/// Reads a shape from the back, as runs of axes that an operator works along and runs that it keeps
/// apart. An axis of size 1 fits any run.
class AxisRuns {
 public:
  AxisRuns(Sizes sizes, const std::vector<std::int64_t>& chosen_axes)
      : sizes_(std::move(sizes)), is_chosen_(sizes_.size()) {
    for (const std::int64_t axis : chosen_axes) is_chosen_[resolve_axis(axis, axes_left())] = true;
  }

  /// Each removes the last run if it is of that kind, and returns its number of elements.
  std::int64_t take_chosen() { return take(true); }
  std::int64_t take_others() { return take(false); }

  int axes_left() const { return static_cast<int>(sizes_.size()); }

 private:
  std::int64_t take(bool chosen) {
    std::int64_t size = 1;
    while (!sizes_.empty() && (sizes_.back() == 1 || is_chosen_[sizes_.size() - 1] == chosen)) {
      size *= sizes_.back();
      sizes_.pop_back();
    }
    return size;
  }

  Sizes sizes_;
  std::vector<bool> is_chosen_;
};

}  // namespace netlift::cpu
