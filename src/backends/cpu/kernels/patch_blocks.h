#pragma once

#include <cstdint>
#include <limits>

#include "backends/cpu/kernels/product.h"

// What Winograd's method needs in one dimension and in two alike. Patches are taken in blocks whose
// transforms stay in cache, and each point of the transform is one matrix product for the block.
namespace netlift::kernels {

/// A patch has an outlier unless its sum of squares is finite and within a fixed factor of that of
/// each output's window. One pixel must then be about 200 times its neighbours in size. Below that,
/// what it leaks into windows that do not hold it stays under about 1e-4 of them.
inline bool is_in_proportion(float whole, float window) {
  constexpr float outlier_ratio = 4096;
  return whole <= outlier_ratio * window && whole < std::numeric_limits<float>::infinity();
}

struct PatchBlocking {
  std::int64_t blocks;
  /// How many blocks are worked on at once, each by one thread with its own working memory. If this
  /// is 1, all the threads share each block instead.
  std::int64_t parallel_blocks;
};

PatchBlocking cut_patches_into_blocks(std::int64_t patches, int points, std::int64_t depth,
                                      std::int64_t filters, const Target& target);

/// Gives a block's product an instance for each point, whose transformed input has this many
/// floats.
void set_point_instances(Product& product, int points, std::int64_t input_floats);

/// Computes the first `rows` rows of each of those instances.
void multiply_points(const Product& product, const ProductOperands& operands, std::int64_t rows,
                     ThreadPool& pool);

/// Calls `work(part, patches, helpers)` for each block. `helpers` are the threads that it may use.
template <class Work>
void for_each_patch_block(const PatchBlocking& blocking, std::int64_t patches, ThreadPool& pool,
                          const Work& work) {
  const auto take_share = [&](std::int64_t part, ThreadPool& helpers) {
    const Range blocks = Range{0, blocking.blocks}.part(part, blocking.parallel_blocks);
    for (std::int64_t block = blocks.begin; block < blocks.end; ++block) {
      work(part, Range{0, patches}.part(block, blocking.blocks), helpers);
    }
  };
  if (blocking.parallel_blocks == 1) return take_share(0, pool);
  pool.share_parts(blocking.parallel_blocks, [&](std::int64_t part) {
    ThreadPool alone(1);
    take_share(part, alone);
  });
}

}  // namespace netlift::kernels
