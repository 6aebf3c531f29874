#include "backends/cpu/kernels/patch_blocks.h"

#include <algorithm>

namespace netlift::kernels {
namespace {

// With fewer patches in a block, the product is limited by fetching its weights.
constexpr std::int64_t least_block_patches = 4 * Product::tile_rows;

// An odd number of cache lines, so that the points of a patch fall into different sets of L1.
std::int64_t staggered(std::int64_t floats) {
  return (ceil_div(floats, panel_width) | 1) * panel_width;
}

}  // namespace

PatchBlocking cut_patches_into_blocks(std::int64_t patches, int points, std::int64_t depth,
                                      std::int64_t filters, const Target& target) {
  const std::int64_t patch_bytes = points * (depth + filters) * std::int64_t{sizeof(float)};
  const std::int64_t weight_bytes = points * depth * filters * std::int64_t{sizeof(float)};
  // Weights that are far larger than L2 may come from memory, so more patches share each pass.
  const std::int64_t least = least_block_patches * (weight_bytes > 4 * target.l2_bytes ? 2 : 1);
  const std::int64_t wanted =
      std::clamp(target.l2_bytes / 2 / patch_bytes, least, Product::most_block_rows / 2);
  const std::int64_t blocks = std::max<std::int64_t>(1, patches / wanted);
  const std::int64_t parallel_blocks = blocks >= target.threads ? target.threads : 1;
  return {ceil_div(blocks, parallel_blocks) * parallel_blocks, parallel_blocks};
}

void set_point_instances(Product& product, int points, std::int64_t input_floats) {
  product.instances.clear();
  for (int point = 0; point < points; ++point) {
    product.instances.push_back({.input = point * staggered(input_floats),
                                 .matrix = point,
                                 .output = point * staggered(product.rows() * product.columns)});
  }
}

void multiply_points(const Product& product, const ProductOperands& operands, std::int64_t rows,
                     ThreadPool& pool) {
  pool.split(std::ssize(product.instances), rows * product.depth * product.columns / 32,
             [&](Range points) {
               for (std::int64_t point = points.begin; point < points.end; ++point) {
                 multiply_block(product, product.instances[point], operands, {0, rows},
                                {0, ceil_div(product.columns, panel_width)});
               }
             });
}

}  // namespace netlift::kernels
