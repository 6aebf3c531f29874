#include "backends/cpu/kernels/line_winograd.h"

#include <algorithm>

namespace netlift::kernels {
namespace {

// With fewer channels or filters, the transforms cost what the products save.
constexpr std::int64_t least_channels = 32;
constexpr std::int64_t most_taps = 32;
// With fewer patches, the time goes on reading the weights, which are twice as large.
constexpr std::int64_t least_patches = 4;

void convolve_block(const LineWinograd& winograd, const ProductOperands& operands,
                    const float* zeros, float* scratch, Range block, ThreadPool& pool) {
  const Product& product = winograd.product;
  const int points = winograd.kernel.points;
  float* const sums = scratch + points * winograd.input_step();
  const LineBlock work{winograd,
                       operands,
                       zeros,
                       block.begin,
                       scratch,
                       sums,
                       sums + points * winograd.output_step()};
  pool.split(block.size() + winograd.overlap(), 2 * winograd.channels,
             [&](Range patches) { transform_patches(work, patches); });
  multiply_points(product, {scratch, operands.weights, sums}, block.size(), pool);
  pool.split(block.size(), 2 * winograd.filters,
             [&](Range patches) { restore_patches(work, patches); });
}

}  // namespace

std::optional<int> line_winograd_axis(const Windows& windows, std::int64_t filters) {
  const std::int64_t taps = windows.taps();
  if (taps < 3 || taps > most_taps || std::min(windows.channels, filters) < least_channels)
    return std::nullopt;
  std::optional<int> found;
  for (int axis = 0; axis < std::ssize(windows.axes); ++axis) {
    const WindowGeometry& each = windows.axes[axis];
    if (each.stride != 1 || (each.kernel == 1 && (each.before != 0 || each.after != 0)))
      return std::nullopt;
    if (each.kernel == taps) found = axis;
  }
  return found;
}

std::optional<LineWinograd> plan_line_winograd(const Windows& windows, int axis,
                                               std::int64_t filters, const Target& target) {
  const WindowGeometry& along = windows.axes[axis];
  std::int64_t lines = windows.batch;
  std::int64_t inner = 1;
  for (int other = 0; other < std::ssize(windows.axes); ++other) {
    if (other != axis) (other < axis ? lines : inner) *= windows.axes[other].input;
  }
  LineWinograd winograd{.kernel = LineKernel(along.kernel),
                        .channels = windows.channels,
                        .filters = filters,
                        .lines = lines,
                        .input_length = along.input * inner,
                        .output_length = along.output * inner,
                        .padding = along.before * inner,
                        .spacing = checked_multiply(along.dilation, inner)};
  if (winograd.spacing > winograd.output_length || winograd.overlap() > Product::most_block_rows)
    return std::nullopt;
  winograd.line_patches =
      ceil_div(winograd.output_length, LineWinograd::patch_outputs * winograd.spacing) *
          winograd.spacing +
      winograd.overlap();
  const int points = winograd.kernel.points;
  const std::int64_t depth = winograd.kernel.pieces * winograd.channels;
  const bool saves_work = winograd.line_patches * points * winograd.kernel.pieces <
                          winograd.output_length * along.kernel;
  if (!saves_work || winograd.patches() < least_patches) return std::nullopt;

  winograd.blocking = cut_patches_into_blocks(winograd.patches(), points, depth, filters, target);
  const std::int64_t rows = ceil_div(winograd.patches(), winograd.blocking.blocks);
  Product& product = winograd.product = dense_product(rows, winograd.channels, filters);
  product.depth = depth;
  for (std::int64_t piece = 1; piece < winograd.kernel.pieces; ++piece) {
    product.add_run({piece * winograd.spacing * winograd.channels, piece * winograd.channels,
                     winograd.channels});
  }
  set_point_instances(product, points, (rows + winograd.overlap()) * winograd.channels);
  return winograd;
}

void convolve(const LineWinograd& winograd, const ProductOperands& operands, const float* zeros,
              float* scratch, ThreadPool& pool) {
  for_each_patch_block(winograd.blocking, winograd.patches(), pool,
                       [&](std::int64_t part, Range block, ThreadPool& helpers) {
                         convolve_block(winograd, operands, zeros,
                                        scratch + part * winograd.block_scratch_size(), block,
                                        helpers);
                       });
}

}  // namespace netlift::kernels
