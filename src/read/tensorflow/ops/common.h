#pragma once

#include <functional>

#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/require.h"
#include "compose/shapes.h"
#include "read/tensorflow/node_context.h"

// What the translations of several ops share.
namespace netlift::tensorflow {

/// TensorFlow's search for a maximum or a minimum starts from the worst finite number, which NaN
/// never beats. To get the same result, this replaces NaN and the worst infinity by that number.
Wire nan_as_worst(Wire x, bool seeks_largest);

/// x's rank. If it is not known, fails with advice on making it known.
int rank_of(Wire x);
/// x itself after the same check, for a recipe that needs the rank but would give no such advice.
Wire ranked(Wire x);
/// The nearest whole number. Halves go away from zero.
Wire round_half_away(Wire x);
/// x, or each of its matrices transposed.
Wire transposed_if(bool is_transposed, Wire x);

/// x with reflect or symmetric padding, as the node's `mode` says.
Wire mirror_padded(NodeContext& node, Wire x, Wire amounts);

/// Turns the translation of a pure op into that of its in-place variant, which assigns the result
/// to the variable that is its first operand.
template <Wire (*updated)(NodeContext&)>
EdgeValues assign_to_variable(NodeContext& node) {
  node.ignore("dtype");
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
