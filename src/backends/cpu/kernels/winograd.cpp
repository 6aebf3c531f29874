#include "backends/cpu/kernels/winograd.h"

#include <algorithm>

namespace netlift::kernels {
namespace {

// The memory bandwidth that one core gets while it computes.
constexpr double weight_bytes_per_cycle = 5;
// The cost of the input or the output transform, for one vector at one point of a patch.
constexpr double transform_cycles = 2.5;
// Winograd's method must be this much quicker to be chosen, because its weights take more memory
// and its results lose a digit of accuracy.
constexpr double least_gain = 1.25;

bool suits_winograd(const Windows& windows) {
  const auto suits = [](const WindowGeometry& geometry) {
    return geometry.kernel == 3 && geometry.stride == 1 && geometry.dilation == 1;
  };
  return suits(windows.axes[1]) && suits(windows.axes[2]);
}

// A side of 1 stands for the direct convolution.
double cycles_per_image(const Windows& windows, std::int64_t filters, int side,
                        const Target& target) {
  const double points = (side + 2) * (side + 2);
  const auto patches = static_cast<double>(ceil_div(windows.axes[1].output, side) *
                                           ceil_div(windows.axes[2].output, side));
  const double weights = points * static_cast<double>(windows.channels * filters);
  const auto vectors = static_cast<double>(ceil_div(windows.channels, target.lanes) +
                                           2 * ceil_div(filters, target.lanes));
  return std::max(patches * weights / (2 * target.lanes),
                  weights * sizeof(float) / weight_bytes_per_cycle) +
         (side == 1 ? 0 : patches * points * vectors * transform_cycles);
}

void convolve_block(const Winograd& winograd, const ProductOperands& operands, const float* zeros,
                    float* scratch, Range block, ThreadPool& pool) {
  const Product& product = winograd.product;
  float* const sums = scratch + winograd.points() * winograd.input_step();
  const PatchBlock work{winograd,
                        operands,
                        zeros,
                        block.begin,
                        scratch,
                        sums,
                        sums + winograd.points() * winograd.output_step()};
  pool.split(block.size(), winograd.points() * product.depth / 4,
             [&](Range patches) { transform_patches(work, patches); });
  multiply_points(product, {scratch, operands.weights, sums}, block.size(), pool);
  pool.split(block.size(), winograd.points() * product.columns / 4,
             [&](Range patches) { restore_patches(work, patches); });
}

}  // namespace

int choose_winograd_side(const Windows& windows, std::int64_t filters, const Target& target) {
  if (!suits_winograd(windows) || windows.channels < panel_width) return 0;
  int best = 0;
  double least_cycles = cycles_per_image(windows, filters, 1, target);
  for (const int side : {2, 4}) {
    const double cycles = cycles_per_image(windows, filters, side, target);
    if (cycles * least_gain > least_cycles) continue;
    best = side;
    least_cycles = cycles;
  }
  return best;
}

Winograd plan_winograd(const Windows& windows, std::int64_t filters, int side,
                       const Target& target) {
  Winograd winograd{.windows = windows,
                    .filters = filters,
                    .side = side,
                    .patches_down = ceil_div(windows.axes[1].output, side),
                    .patches_across = ceil_div(windows.axes[2].output, side)};
  winograd.blocking = cut_patches_into_blocks(winograd.patches(), winograd.points(),
                                              windows.channels, filters, target);
  const std::int64_t rows = ceil_div(winograd.patches(), winograd.blocking.blocks);
  winograd.product = dense_product(rows, windows.channels, filters);
  set_point_instances(winograd.product, winograd.points(), rows * windows.channels);
  return winograd;
}

void convolve(const Winograd& winograd, const ProductOperands& operands, const float* zeros,
              float* scratch, ThreadPool& pool) {
  for_each_patch_block(winograd.blocking, winograd.patches(), pool,
                       [&](std::int64_t part, Range block, ThreadPool& helpers) {
                         convolve_block(winograd, operands, zeros,
                                        scratch + part * winograd.block_scratch_size(), block,
                                        helpers);
                       });
}

}  // namespace netlift::kernels
