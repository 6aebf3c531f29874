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

/// TensorFlow's search for a maximum or a minimum starts from the worst finite number, which NaN
/// never beats. To get the same result, this replaces NaN and the worst infinity by that number.
Wire nan_as_worst(Wire x, bool seeks_largest);

/// x's rank. If it is not known, fails with advice on making it known.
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

/// x with reflect or symmetric padding, as the node's `mode` says.
Wire mirror_padded(NodeContext& node, Wire x, Wire amounts);

using ops::provided;

/// Turns the translation of a pure op into that of its in-place variant, which assigns the result
/// to the variable that is its first operand.
template <Wire (*updated)(NodeContext&)>
EdgeValues assign_to_variable(NodeContext& node) {
  node.ignore({"dtype"});
  node.scope.write(node.variable(), updated(node));
  return {node.operand(0)};
}

/// The operator that produces `x` if it is a T, and otherwise null.
template <class T>
const T* producer_op(Wire x) {
  const Node* node = x.graph().producer(x.value());
  return node == nullptr ? nullptr : node->op.as<T>();
}
/// An input of the node that produces `x`.
Wire producer_input(Wire x, int index);

/// Adds a loop of `count` iterations, and returns the final values of the first `carried` operands.
/// `loop_body` gets the iteration number and all the operands, and returns the next carried values.
using LoopBody = std::function<std::vector<Wire>(Wire index, const std::vector<Wire>& operands)>;
std::vector<Wire> counted_loop(Wire count, const std::vector<Wire>& operands, int carried,
                               const LoopBody& loop_body);

}  // namespace netlift::tensorflow
