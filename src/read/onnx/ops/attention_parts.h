#pragma once

#include <cstdint>

#include "compose/wire.h"

// What ONNX's attention operators share with ONNX Runtime's. A query, a key or a value is
// [batch, heads, time, size], and scores are [batch, heads, queries, keys]. The runtime recognises
// attention that is made of these parts, and runs it as one kernel.
namespace netlift::onnx {

/// From [batch, time, heads * size] to [batch, heads, time, size], and back.
Wire split_heads(Wire x, std::int64_t heads);
Wire join_heads(Wire x);

/// For grouped-query attention: repeats each head of x until there are as many as `query` has. A
/// single head is left to broadcast.
Wire repeat_heads(Wire x, Wire query);

/// One over the square root of a head's size.
double default_scale(Wire query);
Wire attention_scores(Wire query, Wire key, double scale);

/// The scores squeezed smoothly into (-cap, cap). A cap of 0 leaves them unchanged.
Wire soft_capped(Wire scores, double cap);

/// An additive mask in the dtype of `like`: 0 where a key is visible, and minus infinity elsewhere.
Wire mask_to_bias(Wire is_visible, Wire like);

/// Turns pairs of each head's features by angles that depend on the position.
struct RotaryEmbedding {
  /// Each has one row of `features / 2` values for each position.
  Wire cosines;
  Wire sines;
  /// How many of a head's leading features are turned.
  std::int64_t features;
  /// Neighbouring features form the pairs, and not the two halves.
  bool is_interleaved;

  /// `positions` is [batch, time]. Without it, the tables must be [batch, time, features / 2].
  Wire apply(Wire x, Wire positions) const;
};

}  // namespace netlift::onnx
