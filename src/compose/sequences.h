#pragma once

#include <cstdint>

#include "compose/wire.h"

// Recipes for tensors with a time axis.
namespace netlift {

/// Reverses the first steps of each sequence in a batch, and leaves the padding after them in
/// place. `lengths` has one entry for each sequence.
Wire reverse_sequences(Wire x, Wire lengths, std::int64_t time_axis, std::int64_t batch_axis);

/// The float64 window a - b * cos(t) + c * cos(2t) of `length` samples, where t goes once around
/// the circle in `period` samples. Hann's window has a = b = 0.5.
Wire cosine_window(Wire length, Wire period, double a, double b, double c = 0);

}  // namespace netlift
