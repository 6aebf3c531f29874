#pragma once

#include <cstdint>
#include <optional>

#include "backends/cpu/kernels/patch_blocks.h"
#include "backends/cpu/kernels/windows.h"

namespace netlift::kernels {

/// How a kernel that extends along one axis is cut for Winograd's method.
struct LineKernel {
  /// A kernel of up to five taps is one piece. A longer one is cut into pieces of four.
  explicit LineKernel(std::int64_t all_taps)
      : taps(all_taps),
        points(all_taps <= 5 ? static_cast<int>(all_taps) + 3 : 7),
        pieces(all_taps <= 5 ? 1 : ceil_div(all_taps, 4)) {}

  std::int64_t taps;
  int points;
  std::int64_t pieces;
};

/// A convolution of stride 1 along one axis by Winograd's minimal filtering, as in winograd.h. It
/// takes about half the multiplications of a direct one. Sound and text models are made of these.
///
/// A patch is four outputs that lie one dilation apart, and the inputs under them. The patches that
/// interleave are numbered one after another, so the next four outputs of a patch are those of the
/// patch `spacing` further on. That patch's inputs are also the ones that the kernel's next piece
/// meets, so each input is transformed only once. A line therefore ends in a few patches that give
/// no output, and serve only the later pieces.
struct LineWinograd {
  static constexpr int patch_outputs = 4;

  std::int64_t patches() const { return lines * line_patches; }
  /// The patches past the end of a block that its last ones read.
  std::int64_t overlap() const { return (kernel.pieces - 1) * spacing; }
  std::int64_t input_step() const { return product.instances[1].input; }
  std::int64_t output_step() const { return product.instances[1].output; }
  std::int64_t block_scratch_size() const {
    return kernel.points * (input_step() + output_step()) +
           ceil_div(2 * (product.rows() + overlap()), panel_width) * panel_width;
  }
  std::int64_t scratch_size() const { return blocking.parallel_blocks * block_scratch_size(); }

  LineKernel kernel;
  std::int64_t channels;
  std::int64_t filters;
  /// The image is seen as independent lines of pixels. These four count pixels: those of a line's
  /// input and output, the padding before it, and the distance between two taps.
  std::int64_t lines;
  std::int64_t input_length;
  std::int64_t output_length;
  std::int64_t padding;
  std::int64_t spacing;
  std::int64_t line_patches;
  PatchBlocking blocking;
  /// The product for the largest block, with one instance for each point of a patch.
  Product product;
};

/// The one axis along which the windows extend, if this method suits them whatever their sizes.
std::optional<int> line_winograd_axis(const Windows& windows, std::int64_t filters);

/// Returns nothing if the lines are too short to gain from it.
std::optional<LineWinograd> plan_line_winograd(const Windows& windows, int axis,
                                               std::int64_t filters, const Target& target);

/// Transforms a kernel of [taps, channels, filters] into [points, pieces * channels, filters].
void transform_line_kernel(const LineKernel& kernel, std::int64_t tap_size, const float* taps,
                           float* points);

/// `zeros` holds a pixel's channels, and is read in place of padding.
void convolve(const LineWinograd& winograd, const ProductOperands& operands, const float* zeros,
              float* scratch, ThreadPool& pool);

/// A block of patches, with its working memory.
struct LineBlock {
  const LineWinograd& winograd;
  const ProductOperands& operands;
  const float* zeros;
  std::int64_t first_patch;
  /// The transformed patches before and after the product.
  float* inputs;
  float* sums;
  /// For each patch, the sum of the squares of its inputs, and then a lower bound on that of each
  /// output's window. They show where there is an outlier.
  float* energies;
};

/// The transforms in and out, for a range of the block's patches.
void transform_patches(const LineBlock& block, Range patches);
void restore_patches(const LineBlock& block, Range patches);

}  // namespace netlift::kernels
