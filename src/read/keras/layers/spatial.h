#pragma once

#include <string>

#include "ops/window.h"
#include "read/keras/call.h"

namespace netlift::keras {

/// Where a layer has its channels. Operators have them last.
class Layout {
 public:
  /// Reads "data_format", for a layer with this many spatial axes.
  Layout(Call& call, int rank);

  int rank() const { return rank_; }
  bool is_channels_first() const { return is_channels_first_; }
  /// Where the layer has its first spatial axis in a batch of images.
  int first_axis() const { return is_channels_first_ ? 2 : 1; }

  /// Fails unless x has the spatial axes, the channels and `leading` axes before them.
  void check(Wire x, int leading = 1) const;
  Wire to_channels_last(Wire x, int leading = 1) const;
  Wire from_channels_last(Wire x) const;

 private:
  int rank_;
  bool is_channels_first_;
};

/// The kernel's spatial sizes, under the names of any generation.
Sizes kernel_size(Call& call, int rank);

/// A convolution's strides, dilations and padding.
ops::Window convolution_window(Call& call, const Sizes& size);

/// Declares a convolution's kernel in the file's layout, and returns it as [size..., in, out] for
/// a correlation.
Wire convolution_kernel(Call& call, const std::string& name, const Layout& layout,
                        const Sizes& size, std::int64_t in, std::int64_t out);

}  // namespace netlift::keras
