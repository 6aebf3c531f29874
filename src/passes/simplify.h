#pragma once

#include <span>

#include "graph/graph.h"

namespace netlift {

/// The same function as a graph that is cheaper on any machine. Free sizes stay free.
///
/// In the result no node is dead and none has only constant inputs. A constant scale after a
/// convolution or matrix product is in its weights, a constant offset is one Binary add with the
/// constant on the right, and zero padding before a convolution is in its window.
///
/// A dense layer that was split into pieces becomes one product again, unless `keeps_pieces`.
Graph simplify(const Graph& graph, bool keeps_pieces = false);

/// A simplified graph with one shape for each input, and all that follows from them folded.
/// Constants that were there keep their identity. Fails if the shapes do not suit a node.
Graph specialize(const Graph& graph, std::span<const Shape> input_shapes);

/// A simplified graph in the form that the runtime takes, in its branches and loops too. Free sizes
/// stay free, and only short loops are unrolled.
Graph prepare_to_run(const Graph& graph);

}  // namespace netlift
