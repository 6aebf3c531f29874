#pragma once

#include <cstdint>
#include <optional>

#include "backends/cpu/kernels/patch_blocks.h"
#include "backends/cpu/kernels/windows.h"

namespace netlift::kernels {

/// A 3x3 convolution by Winograd's minimal filtering (Lavin and Gray, 2015).
///
/// The image is cut into overlapping patches of `side + 2` pixels squared. Once patches and kernel
/// are transformed, each point of a patch is one matrix product, and transforming back gives `side`
/// pixels squared of output. A side of 4 takes a quarter of the multiplications and four times the
/// weights; a side of 2 takes 4/9 and 16/9.
///
/// The transforms mix all the pixels of a patch, and rely on those outside an output's window to
/// cancel out. A NaN does not cancel, and neither does the rounding error of a huge value, such as
/// a raster's no-data value. So a patch that has such an outlier is convolved directly instead.
struct Winograd {
  Windows windows;
  std::int64_t filters;
  int side;
  std::int64_t patches_down;
  std::int64_t patches_across;
  PatchBlocking blocking;
  /// The product for the largest block, with one instance for each point of a patch.
  Product product;

  int points() const { return (side + 2) * (side + 2); }
  std::int64_t patches() const { return windows.batch * patches_down * patches_across; }
  /// The floats between two points of a transformed block, before and after the product.
  std::int64_t input_step() const { return product.instances[1].input; }
  std::int64_t output_step() const { return product.instances[1].output; }
  std::int64_t block_scratch_size() const {
    return points() * (input_step() + output_step()) +
           ceil_div(product.rows(), panel_width) * panel_width;
  }
  std::int64_t scratch_size() const { return blocking.parallel_blocks * block_scratch_size(); }
};

/// The side that is quickest for these windows of two axes, or 0 if a direct convolution is. The
/// batch size is ignored, so that one packing of the weights serves every batch size.
int choose_winograd_side(const Windows& windows, std::int64_t filters, const Target& target);

Winograd plan_winograd(const Windows& windows, std::int64_t filters, int side,
                       const Target& target);

/// Transforms a kernel of [3, 3, channels, filters] into one packed matrix for each point.
/// `layout` has the count and the size of those. `scales`, if given, multiplies each filter.
void pack_winograd(const MatrixLayout& layout, const float* kernel, const float* scales,
                   float* packed);

/// `zeros` holds a pixel's channels, and is read in place of padding.
void convolve(const Winograd& winograd, const ProductOperands& operands, const float* zeros,
              float* scratch, ThreadPool& pool);

/// A block of patches, with its working memory.
struct PatchBlock {
  const Winograd& winograd;
  const ProductOperands& operands;
  const float* zeros;
  std::int64_t first_patch;
  /// The transformed patches before and after the product.
  float* inputs;
  float* sums;
  /// For each patch, 1 if it has an outlier and otherwise 0.
  float* has_outlier;
};

/// The input transform and the output transform, for a range of the block's patches.
void transform_patches(const PatchBlock& block, Range patches);
void restore_patches(const PatchBlock& block, Range patches);

}  // namespace netlift::kernels
