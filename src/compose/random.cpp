#include "compose/random.h"

#include <cmath>
#include <numbers>

#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/require.h"
#include "compose/shapes.h"
#include "ops/random.h"
#include "ops/special.h"

namespace netlift {
namespace {

using Distribution = ops::Random::Distribution;

// The FNV-1a hash of the layer's name, which is the same on every load and on every platform.
std::uint64_t stream_of(const Graph& graph) {
  std::uint64_t hash = 0xcbf29ce484222325;
  if (!graph.origin()) return hash;
  for (const unsigned char letter : graph.origin()->name) hash = (hash ^ letter) * 0x100000001b3;
  return hash;
}

Wire draw(Distribution distribution, Wire sizes, DType dtype, NodeSeed seed) {
  require(is_float(dtype), "expected a float type but found ", dtype);
  const DType drawn = dtype == DType::float64 ? dtype : DType::float32;
  return emit(ops::Random{distribution, drawn, stream_of(sizes.graph()), seed}, {sizes});
}

}  // namespace

Wire random_uniform(Wire sizes, DType dtype, NodeSeed seed) {
  const Wire numbers = draw(Distribution::uniform, sizes, dtype, seed);
  if (numbers.dtype() == dtype) return numbers;
  const double steps = dtype == DType::float16 ? 0x1p11 : 0x1p8;
  return floor(numbers * steps) / steps;
}

Wire random_normal(Wire sizes, DType dtype, NodeSeed seed) {
  return draw(Distribution::normal, sizes, dtype, seed);
}

Wire random_truncated_normal(Wire sizes, DType dtype, NodeSeed seed) {
  const double tail = std::erfc(std::numbers::sqrt2) / 2;
  const Wire shares = tail + draw(Distribution::uniform, sizes, dtype, seed) * (1 - 2 * tail);
  return clamp(emit(ops::Special{ops::Special::Function::normal_quantile}, {shares}), -2, 2);
}

Wire random_integers(Wire sizes, Wire low, Wire high, NodeSeed seed) {
  const Wire start = with_check(low, low < high, "the range of the random integers is empty");
  const Wire width = cast(high, DType::float64) - cast(start, DType::float64);
  const Wire offsets = floor(random_uniform(sizes, DType::float64, seed) * width);
  return cast(int64(start) + int64(offsets), low.dtype());
}

Wire random_bernoulli(Wire probabilities, NodeSeed seed) {
  const Wire numbers =
      draw(Distribution::uniform, shape_of(probabilities), probabilities.dtype(), seed);
  return numbers < cast(probabilities, numbers.dtype());
}

// A sample is the number of classes whose cumulative weight a uniform number has reached. The sums
// are float64, in which the rare classes of a large vocabulary keep their share.
Wire random_categorical(Wire logits, Wire count, NodeSeed seed) {
  const Wire wide = cast(logits, DType::float64);
  const Wire bounds = cumulative_sum(exp(wide - reduce(Reduction::max, wide, {-1}, true)), -1);
  const Wire total = slice(bounds, -1, -1);
  const Wire sizes = size_list(logits, {sizes_of(logits, 0, logits.rank() - 1), count});
  const Wire points = random_uniform(sizes, DType::float64, seed) *
                      with_check(total, total > 0, "the classes have no valid probabilities");
  return sum(int64(unsqueeze(bounds, {-2}) <= unsqueeze(points, {-1})), {-1});
}

}  // namespace netlift
