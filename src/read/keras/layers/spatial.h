#pragma once

#include <optional>
#include <string>

#include "ops/window.h"
#include "read/keras/translation/layer_call.h"

namespace netlift::keras {

/// A layer's "data_format": channels first or channels last. netlift's operators all take channels
/// last.
class DataFormat {
 public:
  /// Reads "data_format", for a layer with this many spatial axes.
  DataFormat(LayerCall& call, int rank);

  int rank() const { return rank_; }
  bool is_channels_first() const { return is_channels_first_; }
  /// The first spatial axis of a batch in this format.
  int first_axis() const { return is_channels_first_ ? 2 : 1; }

  /// Fails unless x has the spatial axes, the channels and `leading` axes before them.
  void check(Wire x, int leading = 1) const;
  Wire to_channels_last(Wire x, int leading = 1) const;
  Wire from_channels_last(Wire x) const;

 private:
  int rank_;
  bool is_channels_first_;
};

/// The kernel's spatial sizes, from the settings of Keras 1, 2 or 3.
Sizes kernel_size(LayerCall& call, int rank);

/// Reads "padding" for a layer that takes only "valid" and "same".
ops::Padding read_padding(LayerCall& call);

/// Keras sizes a transposed convolution's output as (input - 1) * stride + this number. `span` is
/// the size of the dilated kernel.
std::int64_t transposed_size_offset(std::int64_t span, std::int64_t stride, bool is_same,
                                    std::optional<std::int64_t> output_padding);

/// A convolution's strides, dilations and padding.
ops::Window convolution_window(LayerCall& call, const Sizes& size);

/// Declares a convolution's kernel in the layout that the file stores, and returns it as ops::Conv
/// takes it: [size..., in, out], with Theano's flip undone.
Wire convolution_kernel(LayerCall& call, const std::string& name, const DataFormat& format,
                        const Sizes& size, std::int64_t in, std::int64_t out);

}  // namespace netlift::keras
