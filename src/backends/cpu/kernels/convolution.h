#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cpu/kernels/product.h"
#include "backends/cpu/kernels/windows.h"

namespace netlift::kernels {

/// The plan for a convolution as matrix products, without im2col. The products read the image in
/// place or, if there is padding, a padded copy of it. The copy costs one move for each element,
/// against hundreds of multiply-adds, and spares the inner loop all bounds checks.
struct Convolution {
  Windows windows;
  /// For each spatial axis of the copy: the number of leading zeros, and the whole padded size.
  std::array<std::int64_t, 3> margins{};
  std::array<std::int64_t, 3> padded{};
  /// The floats that the copy needs; 0 if there is none.
  std::int64_t scratch_size = 0;
  /// How a kernel of [size..., channels / groups, filters] is packed.
  MatrixLayout weights;
  /// One product. A transposed convolution has one for each phase, which is the set of outputs
  /// whose positions leave the same remainders when divided by the strides.
  std::vector<Product> products;
};

/// How a kernel is packed, as one matrix for each group. It is seen as `depth` rows of `filters`.
MatrixLayout convolution_layout(std::int64_t depth, std::int64_t filters, std::int64_t groups);

/// Returns nothing if the padded copy would be far larger than the image.
std::optional<Convolution> plan_convolution(const Windows& windows, std::int64_t filters,
                                            std::int64_t groups, const Target& target);

/// The same for a transposed convolution, in which input i adds its product with tap t to output
/// `source(i, t)`. It also declines strides that have thousands of phases.
std::optional<Convolution> plan_transposed_convolution(const Windows& windows, std::int64_t filters,
                                                       std::int64_t groups, const Target& target);

/// Copies the image into `scratch` with its padding, if it has any.
void pad_image(const Convolution& convolution, const float* image, float* scratch,
               ThreadPool& pool);

void convolve(const Convolution& convolution, ProductOperands operands, float* scratch,
              ThreadPool& pool);

}  // namespace netlift::kernels
