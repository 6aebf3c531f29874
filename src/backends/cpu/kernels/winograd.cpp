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
// With fewer patches in a block, the product is limited by fetching its weights.
constexpr std::int64_t least_block_patches = 4 * Product::tile_rows;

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

// An odd number of cache lines, so that the points of a patch fall into different sets of L1.
std::int64_t staggered(std::int64_t floats) {
  return (ceil_div(floats, panel_width) | 1) * panel_width;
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
  pool.split(
      winograd.points(), block.size() * product.depth * product.columns / 32, [&](Range points) {
        for (std::int64_t point = points.begin; point < points.end; ++point) {
          multiply_block(product, product.instances[point], {scratch, operands.weights, sums},
                         {0, block.size()}, {0, ceil_div(product.columns, panel_width)});
        }
      });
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
  const std::int64_t patch_bytes =
      winograd.points() * (windows.channels + filters) * std::int64_t{sizeof(float)};
  const std::int64_t weight_bytes =
      winograd.points() * windows.channels * filters * std::int64_t{sizeof(float)};
  // Weights that are far larger than L2 may come from memory, so more patches share each pass.
  const std::int64_t least = least_block_patches * (weight_bytes > 4 * target.l2_bytes ? 2 : 1);
  const std::int64_t wanted =
      std::clamp(target.l2_bytes / 2 / patch_bytes, least, Product::most_block_rows / 2);
  winograd.blocks = std::max<std::int64_t>(1, winograd.patches() / wanted);
  winograd.parallel_blocks = winograd.blocks >= target.threads ? target.threads : 1;
  winograd.blocks = ceil_div(winograd.blocks, winograd.parallel_blocks) * winograd.parallel_blocks;

  const std::int64_t rows = ceil_div(winograd.patches(), winograd.blocks);
  winograd.product = dense_product(rows, windows.channels, filters);
  winograd.product.instances.clear();
  for (int point = 0; point < winograd.points(); ++point) {
    winograd.product.instances.push_back({.input = point * staggered(rows * windows.channels),
                                          .matrix = point,
                                          .output = point * staggered(rows * filters)});
  }
  return winograd;
}

void convolve(const Winograd& winograd, const ProductOperands& operands, const float* zeros,
              float* scratch, ThreadPool& pool) {
  const auto convolve_share = [&](std::int64_t part, ThreadPool& helpers) {
    const Range blocks = Range{0, winograd.blocks}.part(part, winograd.parallel_blocks);
    for (std::int64_t block = blocks.begin; block < blocks.end; ++block) {
      convolve_block(winograd, operands, zeros, scratch + part * winograd.block_scratch_size(),
                     Range{0, winograd.patches()}.part(block, winograd.blocks), helpers);
    }
  };
  if (winograd.parallel_blocks == 1) return convolve_share(0, pool);
  pool.share_parts(winograd.parallel_blocks, [&](std::int64_t part) {
    ThreadPool alone(1);
    convolve_share(part, alone);
  });
}

}  // namespace netlift::kernels
