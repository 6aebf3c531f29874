#include "compose/normalization.h"

#include <utility>

#include "base/fail.h"
#include "compose/math.h"
#include "compose/shapes.h"
#include "ops/normalize.h"
#include "ops/pool.h"

namespace netlift {
namespace {

// The a and b of x * a + b.
std::pair<Wire, Wire> as_affine(const BatchStatistics& statistics) {
  Wire scale = rsqrt(statistics.variance + statistics.epsilon);
  if (statistics.scale) scale = scale * statistics.scale;
  const Wire shift = statistics.mean * scale;
  return {scale, statistics.offset ? statistics.offset - shift : -shift};
}

}  // namespace

Wire batch_norm(Wire x, const BatchStatistics& statistics) {
  const auto [scale, offset] = as_affine(statistics);
  return x * scale + offset;
}

Wire batch_norm(Wire x, const BatchStatistics& statistics, bool is_channels_last) {
  const auto [scale, offset] = as_affine(statistics);
  return scale_channels(x, scale, offset, is_channels_last);
}

Wire group_norm(Wire x, const ChannelLayout& layout, std::int64_t groups, double epsilon) {
  const Wire last = layout.to_last(x);
  Axes axes = axis_range(1, layout.rank - 1);
  axes.push_back(layout.rank);
  const Wire y = emit(ops::Normalize{axes, epsilon}, {split_channel_groups(last, groups)});
  return layout.from_last(reshape(y, {shape_of(last)}));
}

Wire neighbour_mean(Wire x, std::int64_t size) {
  // The last axis becomes the spatial axis of a one-channel signal, along which a pooling slides.
  const Wire rows = reshape(x, {-1, size_of(x, -1), 1});
  const ops::Pool pool{ops::Pool::Kind::average, {size}, {.padding = ops::Padding::same}, true};
  return reshape(emit(pool, {rows}), {shape_of(x)});
}

std::vector<Wire> local_response_norm(Wire x, const ChannelLayout& layout,
                                      const LocalResponse& response) {
  require(response.size % 2 == 1, "the size ", response.size, " must be odd and positive");
  x = layout.to_last(x);
  const Wire means = neighbour_mean(x * x, response.size);
  const Wire base = means * (response.scale * static_cast<double>(response.size)) + response.bias;
  // exp and log have vector kernels, which a general power lacks.
  return {layout.from_last(x * exp(log(base) * -response.power)), layout.from_last(base)};
}

}  // namespace netlift
