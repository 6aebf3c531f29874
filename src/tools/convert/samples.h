#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "netlift/session.h"

// The inputs on which a conversion is checked.
namespace netlift::converter {

/// A choice of the free sizes. A first axis gets `batch`, and the others alternate between `size +
/// step` and `size`.
struct SampleSizes {
  std::int64_t batch;
  std::int64_t size;
  std::int64_t step = 0;
  /// Later inputs' free sizes are this many times those of the first, as in super-resolution.
  std::int64_t growth = 1;
};

/// Sizes that models are likely to accept. Those that would expose the most faults come first.
std::span<const SampleSizes> likely_sizes();

/// Sizes at which edge cases show: the smallest ones, and odd ones, some of them near `usual`.
std::vector<SampleSizes> edge_case_sizes(const SampleSizes& usual);

/// A kind of seeded values. If a model fails on one kind, or gives only NaN, the next is tried.
enum class ValueKind : std::uint8_t {
  usual,           // As Model::random_input gives them.
  unit_scalars,    // A lone float is 1 and flags are off, which switches dropout off.
  ones,            // Every integer is 1, for lengths and counts.
  rising,          // Integers rise from 0, for offsets and the numbers of segments.
  zeros,           // Every integer is 0, an index of anything, and every flag is off.
  above_one,       // Every number lies between 1 and 3, for divisors and logarithms.
  of_either_sign,  // Floats lie between -1 and 1.
};

/// The shapes of a graph's inputs with these free sizes. An input that is in `fixing` keeps its
/// shape, and fixes the sizes that it shares with others.
std::vector<Shape> sample_shapes(const Graph& graph, const std::vector<NamedTensor>& fixing,
                                 const SampleSizes& choice);

/// A tensor for each input of a graph whose input shapes are fixed. One that is `given` is cut or
/// repeated to its shape, and the others are seeded.
std::vector<NamedTensor> sample_inputs(const Graph& graph, const std::vector<NamedTensor>& given,
                                       ValueKind kind);

/// The kinds of values that are worth trying for the inputs that are not `given`.
std::vector<ValueKind> value_kinds_for(const Graph& graph, const std::vector<NamedTensor>& given);

}  // namespace netlift::converter
