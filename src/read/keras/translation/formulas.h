#pragma once

#include <cstdint>
#include <utility>

#include "compose/coordinates.h"
#include "compose/diagonal.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/require.h"
#include "compose/shapes.h"
#include "ops/gather_nd.h"
#include "read/keras/config/dialect.h"

// Compositions that several of Keras's layers and functions use, and no other reader does. Those
// that readers share are in compose/.

namespace netlift::keras {

using Update = ops::ScatterND::Update;

/// 0, 1, ... for each position along an axis of x, as int64.
inline Wire positions_along(Wire x, std::int64_t axis) { return arange(size_of(x, axis)); }

inline Wire log_sigmoid(Wire x) { return -activate({Activation::Kind::softplus}, -x); }

/// `keras.ops.add`. From 3.7 to 3.15, the TensorFlow backend treats any b that varies along one
/// axis as a bias. It adds b along a's last axis if that has b's size, and else along a's second
/// axis, which is not always where broadcasting would put it.
Wire keras_add(const Dialect& dialect, Wire a, Wire b);

/// A softmax over several axes together.
Wire joint_softmax(Wire x, const Axes& axes);

/// Pools a channels-last batch to these spatial sizes.
Wire adaptive_pool(Wire x, const Axes& sizes, Reduction kind);

/// The lowest and the highest finite number of a dtype, as nearly as a double holds them.
std::pair<double, double> finite_range(DType dtype);

/// Casts x, after clipping it to the finite range of the new dtype.
Wire saturating_cast(Wire x, DType dtype);

/// x with its small integers or booleans as 32-bit integers, in which NumPy adds and multiplies
/// them.
Wire widen_to_32_bits(Wire x);

Wire is_finite(Wire x);

/// True where the sign bit is set, so also for -0.
Wire sign_bit(Wire x);

/// sqrt(a^2 + b^2), without overflow.
Wire hypotenuse(Wire a, Wire b);

/// NumPy's take_along_axis, which broadcasts the two against each other on the other axes.
Wire take_along(Wire x, Wire indices, std::int64_t axis);

/// For each of `values` [..., count], the int64 index at which it would go into the sorted
/// `sequence` [..., length]: before the elements that equal it, or after them.
Wire search_sorted(Wire sequence, Wire values, bool after_equals);

}  // namespace netlift::keras
