#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "tensor/elements.h"

// The inner loop of the reference code for matrix products and convolutions. Sums are kept in the
// wide type (see ElementReader), so the reference is more precise than the kernels that it checks.

namespace netlift::ops {

/// How many neighbouring outputs are summed at once, so that weights are read along their rows.
inline constexpr std::int64_t sums_at_once = 64;

/// Accumulators for up to `sums_at_once` neighbouring outputs.
template <class Wide>
class Sums {
 public:
  explicit Sums(std::int64_t wanted) : count_(std::min(wanted, sums_at_once)) {
    std::fill_n(sums_.begin(), count_, Wide{});
  }

  /// Adds the product of `depth` elements of x and as many rows of w, which lie `row_stride` apart.
  void add_product(const Tensor& x, std::int64_t x_at, const Tensor& w, std::int64_t w_at,
                   std::int64_t depth, std::int64_t row_stride) {
    if constexpr (std::is_same_v<Wide, double>) {
      // Reading float32 directly makes whole networks ten times quicker to check.
      if (x.dtype() == DType::float32) {
        return add(x.values<float>().data(), x_at, w.values<float>().data(), w_at, depth,
                   row_stride);
      }
    }
    add(ElementReader<Wide>(x), x_at, ElementReader<Wide>(w), w_at, depth, row_stride);
  }

  void store(Tensor& y, std::int64_t at) const {
    const ElementWriter<Wide> target(y);
    for (std::int64_t j = 0; j < count_; ++j) target.set(at + j, sums_[j]);
  }

 private:
  template <class Source>
  void add(Source x, std::int64_t x_at, Source w, std::int64_t w_at, std::int64_t depth,
           std::int64_t row_stride) {
    Wide* sums = sums_.data();
    for (std::int64_t k = 0; k < depth; ++k, w_at += row_stride) {
      const Wide factor = x[x_at + k];
      for (std::int64_t j = 0; j < count_; ++j) sums[j] += factor * w[w_at + j];
    }
  }

  std::int64_t count_;
  std::array<Wide, sums_at_once> sums_;
};

}  // namespace netlift::ops
