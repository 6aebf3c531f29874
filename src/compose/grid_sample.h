#pragma once

#include <cstdint>
#include <vector>

#include "compose/wire.h"

// Interpolating an image [batch, spatial..., channels] between its pixels, built from gathers. The
// image has up to three spatial axes, whose sizes may be free.

namespace netlift {

struct GridSampling {
  enum class Interpolation : std::uint8_t {
    linear,
    nearest,       // Ties go to the even index.
    nearest_away,  // Ties go away from zero.
    cubic,         // Keys's kernel with a slope of -0.75.
  };
  /// What lies outside the image.
  enum class Outside : std::uint8_t { zeros, border, reflection };

  Interpolation interpolation = Interpolation::linear;
  Outside outside = Outside::zeros;
  /// The image ends at the centres of its corner pixels, and not at their outer edges.
  bool aligns_corners = false;
};

/// x at fractional pixel indices, as [batch, points..., channels]. `indices` has one tensor
/// [batch, points...] of x's dtype for each spatial axis, in x's order.
Wire sample_at(Wire x, const std::vector<Wire>& indices, const GridSampling& sampling);

/// x at the points of `grid` [batch, points..., coordinates], as [batch, points..., channels].
/// The coordinates run from x's last spatial axis to its first, and span the image from -1 to 1.
Wire grid_sample(Wire x, Wire grid, const GridSampling& sampling);

/// The grid [batch, sizes..., coordinates] that the matrices `theta` [batch, rank, rank + 1] make
/// of an image's pixels. `sizes` is a list of its two or three spatial sizes.
Wire affine_grid(Wire theta, Wire sizes, bool aligns_corners);

}  // namespace netlift
