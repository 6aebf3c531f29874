#pragma once

#include <functional>

#include "compose/coordinates.h"
#include "compose/require.h"
#include "read/tensorflow/node_context.h"

// What the translations of several ops share.
namespace netlift::tensorflow {

using ops::length_of;
using Relation = ops::Compare::Relation;
using Reduction = ops::Reduce::Kind;

inline Wire minimum(Wire a, Wire b) { return binary(BinaryFunction::minimum, a, b); }
inline Wire maximum(Wire a, Wire b) { return binary(BinaryFunction::maximum, a, b); }
inline Wire clamp(Wire x, Wire low, Wire high) { return maximum(minimum(x, high), low); }
inline Wire both(Wire a, Wire b) { return binary(BinaryFunction::bit_and, a, b); }
inline Wire either(Wire a, Wire b) { return binary(BinaryFunction::bit_or, a, b); }
inline Wire floor(Wire x) { return unary(UnaryFunction::floor, x); }
inline Wire compare(Relation relation, Wire a, double b) {
  return compare(relation, a, a.scalar(b));
}
inline Wire int32(Wire x) { return cast(x, DType::int32); }
inline Wire int64(Wire x) { return cast(x, DType::int64); }

/// The largest finite number of a float dtype.
double largest_finite(DType dtype);

/// TensorFlow's search for the largest or the smallest element starts from the worst finite number,
/// which NaN never beats. This puts that number in the place of whatever does not beat it.
Wire nan_as_worst(Wire x, bool seeks_largest);

/// x's rank. Fails, with the way out, if it is not known.
int rank_of(Wire x);
/// x, which the op defines to have this rank. A run checks that if it is not known yet.
Wire with_rank(Wire x, int rank);

/// The nearest whole number. Halves go away from zero.
Wire rounded(Wire x);
/// x, or each of its matrices transposed.
Wire transposed_if(bool is_transposed, Wire x);

/// Of complex numbers. The square is float64, so that it cannot overflow.
Wire squared_length(Wire z);
Wire complex_length(Wire z);
Wire complex_angle(Wire z);

/// All of x's sizes, as int64.
Wire shape_of(Wire x);
/// 0, 1, ... short of an integer scalar, in its dtype.
Wire count_to(Wire limit);
/// A tensor of these sizes that holds one number.
Wire full(Wire sizes, DType dtype, double value);
/// x with `count` more axes of size 1 at the end.
Wire with_trailing_axes(Wire x, int count);
/// x[indices] along an axis, where a negative index is out of range.
Wire take(Wire x, Wire indices, std::int64_t axis = 0, int batch_axes = 0);

/// x padded in the way that the op's `mode` names.
Wire mirror_padded(Call& call, Wire x, Wire amounts);

using ops::provided;

/// The op that stores in its first operand, a variable, what `updated` computes from that.
template <Wire (*updated)(Call&)>
Items written_back(Call& call) {
  call.ignore({"dtype"});
  call.frame.write(call.variable(), updated(call));
  return {call.item(0)};
}

/// The operator that makes `x`, if it is one of these.
template <class T>
const T* made_by(Wire x) {
  const Node* node = x.graph().producer(x.value());
  return node == nullptr ? nullptr : node->op.as<T>();
}
/// An input of the node that makes `x`.
Wire source_of(Wire x, int index);

/// Emits a loop of `count` rounds, and returns the last values of the leading, carried operands.
/// `round` gets the round's number and all the operands, and gives the next carried ones.
using Round = std::function<std::vector<Wire>(Wire index, const std::vector<Wire>& operands)>;
std::vector<Wire> repeat(Wire count, const std::vector<Wire>& operands, int carried,
                         const Round& round);

}  // namespace netlift::tensorflow
