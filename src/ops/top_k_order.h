#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>

#include "ops/top_k.h"

namespace netlift::ops {

/// Fills `order` with indices, the best `count` first. `precedes(i, j)` tells whether element i is
/// better than element j. The choice of algorithm, with its factor of 64, copies Paddle's so that
/// ties come out in the same order; see TopK::Ties.
template <class Precedes>
void order_best(std::span<std::int64_t> order, std::int64_t count, TopK::Ties ties,
                const Precedes& precedes) {
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + count;
  if (ties == TopK::Ties::as_sort) {
    std::sort(order.begin(), order.end(), precedes);
  } else if (count * 64 < std::ssize(order)) {
    std::partial_sort(order.begin(), end, order.end(), precedes);
  } else {
    std::nth_element(order.begin(), end - 1, order.end(), precedes);
    if (ties != TopK::Ties::as_unsorted_selection) std::sort(order.begin(), end - 1, precedes);
  }
}

}  // namespace netlift::ops
