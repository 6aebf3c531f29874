#pragma once

#include "compose/wire.h"
#include "ops/pool.h"
#include "ops/window.h"

// The patches under a sliding window, built from gathers and scatters. Images are
// [batch, spatial..., channels], and their sizes may be free. A tap is one position within a
// window. Taps, and the pixels of an image, are numbered in row-major order.

namespace netlift {

/// im2col: the patch under each window, as [batch, windows..., taps, channels]. Padding reads as
/// `fill`, or as zero.
Wire unfold(Wire x, const Axes& size, const ops::Window& window, Wire fill = {});

/// col2im: adds each tap of `patches` to the pixel that `unfold` would have taken it from, in an
/// image of zeros with the spatial sizes `image`, an int64 list. The windows may be on one axis.
Wire fold(Wire patches, Wire image, const Axes& size, const ops::Window& window);

/// `maxima` is the result of `pool` on x. For each of its elements, this gives the int64 index of
/// the first pixel in the window that holds it. The index is within one channel of one image.
Wire max_pool_indices(const ops::Pool& pool, Wire x, Wire maxima);

/// An image of zeros with the spatial sizes `image`, an int64 list, that has each of `maxima` at
/// the pixel that its index numbers.
Wire max_unpool(Wire maxima, Wire indices, Wire image);

}  // namespace netlift
