#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "netlift/session.h"

// The inputs on which a conversion is checked.
namespace netlift {

/// A choice of free sizes: `batch` for a first axis, and for the others `size`, or in turn that and
/// `size + step`.
struct SampleSizes {
  std::int64_t batch;
  std::int64_t size;
  std::int64_t step = 0;
  /// Later inputs' free sizes are this many times those of the first, as in super-resolution.
  std::int64_t growth = 1;
};

/// The sizes that models are likely to take, the most telling first.
std::span<const SampleSizes> likely_sizes();

/// Sizes that show what only goes wrong at some: the smallest, and odd ones, also near `usual`.
std::vector<SampleSizes> awkward_sizes(const SampleSizes& usual);

/// What seeded values are like. A model may fail on one kind, or give only NaN, and take the next.
enum class Draw : std::uint8_t {
  usual,           // As Model::random_input gives them.
  unit_scalars,    // A lone float is 1 and flags are off, which switches dropout off.
  ones,            // Every integer is 1, for lengths and counts.
  rising,          // Integers rise from 0, for offsets and the numbers of segments.
  zeros,           // Every integer is 0, an index of anything, and every flag is off.
  above_one,       // Every number lies between 1 and 3, for divisors and logarithms.
  of_either_sign,  // Floats lie between -1 and 1.
};

/// The shapes of a graph's inputs with these free sizes. Those that `fixing` has are kept.
std::vector<Shape> sample_shapes(const Graph& graph, const std::vector<NamedTensor>& fixing,
                                 const SampleSizes& choice);

/// A tensor for each input of a graph whose input shapes are fixed. One that is `given` is cut or
/// repeated to its shape, and the others are seeded.
std::vector<NamedTensor> sample_inputs(const Graph& graph, const std::vector<NamedTensor>& given,
                                       Draw draw);

/// The kinds of draw that make a difference for the inputs that are not `given`.
std::vector<Draw> draws_for(const Graph& graph, const std::vector<NamedTensor>& given);

}  // namespace netlift
