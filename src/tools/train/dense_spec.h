#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "netlift/dense.h"
#include "tensor/elementwise.h"

namespace netlift::train {

/// A shape that starts with the batch, and may hold `free_size`.
using Sizes = std::vector<std::int64_t>;

/// The most elements in one layer's weight. With Adam, training takes five times their 4 GiB.
inline constexpr std::int64_t most_weights = std::int64_t{1} << 30;
inline constexpr std::int64_t most_pieces = 4096;

/// What a Dense comes to on a tensor of some shape.
struct Geometry {
  /// Fails if the layer does not suit the shape.
  Geometry(const Dense& dense, const Sizes& input);

  /// The output's shape for an input whose free sizes may be known.
  Sizes output_of(Sizes input) const;

  /// Counted from the front.
  int axis;
  std::int64_t inputs = 1;
  std::int64_t outputs;
  /// The outputs in each piece of a split layer but the last; all of them if it is not split.
  std::int64_t piece_outputs;
  /// A softmax follows the identity.
  Activation activation;
  bool has_softmax;
};

}  // namespace netlift::train
