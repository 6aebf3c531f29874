#pragma once

#include <cstdint>
#include <vector>

#include "netlift/dense.h"
#include "tensor/elementwise.h"

namespace netlift::train {

/// A shape that starts with the batch, and may hold `free_size`.
using Sizes = std::vector<std::int64_t>;

/// The most elements in one layer's weight. That is 4 GiB, and training with Adam takes five times
/// as much.
inline constexpr std::int64_t most_weights = std::int64_t{1} << 30;
inline constexpr std::int64_t most_pieces = 4096;

/// A Dense resolved for an input of some shape: its sizes and its activation.
struct DenseSpec {
  /// Fails if the layer does not suit the shape.
  DenseSpec(const Dense& dense, const Sizes& input);

  /// The output's shape for this input, which may have numbers where the constructor's had free
  /// sizes.
  Sizes output_of(Sizes input) const;

  /// The first axis that is flattened, counted from the front.
  int axis;
  std::int64_t inputs = 1;
  std::int64_t outputs;
  /// The outputs in each piece of a split layer but the last; all of them if it is not split.
  std::int64_t piece_outputs;
  /// For a softmax, `activation` is the identity and `has_softmax` is set.
  Activation activation;
  bool has_softmax;
};

}  // namespace netlift::train
