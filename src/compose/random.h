#pragma once

#include <cstdint>
#include <optional>

#include "compose/wire.h"

// Random tensors, which are drawn afresh on each run. `sizes` is a list of integers, and `seed` is
// the one that the file gives the node. Results are float64 if `dtype` is, and otherwise float32:
// scale them first, and then cast them.

namespace netlift {

using NodeSeed = std::optional<std::uint64_t>;

/// TensorFlow and PaddlePaddle write 0 for a node that has no seed.
inline NodeSeed seed_unless_zero(std::int64_t seed) {
  return seed == 0 ? NodeSeed() : static_cast<std::uint64_t>(seed);
}

/// In [0, 1), also once it is cast to `dtype`.
Wire random_uniform(Wire sizes, DType dtype, NodeSeed seed);
/// With mean 0 and deviation 1.
Wire random_normal(Wire sizes, DType dtype, NodeSeed seed);
/// The same, but within two deviations of the mean.
Wire random_truncated_normal(Wire sizes, DType dtype, NodeSeed seed);

/// Integers in [low, high), in the dtype of those two.
Wire random_integers(Wire sizes, Wire low, Wire high, NodeSeed seed);
/// A bool for each probability.
Wire random_bernoulli(Wire probabilities, NodeSeed seed);
/// `count` int64 indices into the last axis, which are drawn with replacement and in proportion to
/// the exponentials of the logits. They take the place of that axis.
Wire random_categorical(Wire logits, Wire count, NodeSeed seed);

}  // namespace netlift
