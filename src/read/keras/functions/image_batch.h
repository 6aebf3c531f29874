#pragma once

#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {

/// A function's image argument as netlift's operators take it: a batch, with the channels last.
class ImageBatch {
 public:
  /// Reads "data_format". `rank` is the number of spatial axes. An input without a batch axis
  /// becomes a batch of one.
  ImageBatch(Arguments& in, Wire x, int rank = 2)
      : rank_(rank), is_first_(in.is_channels_first()), is_single_(x.rank() == rank + 1) {
    if (is_single_) x = unsqueeze(x, {0});
    require(rank > 0 && x.rank() == rank + 2, "its input has the shape ", x.shape());
    images = is_first_ ? channels_last(x, rank + 2) : x;
  }

  /// Converts a result back to the input's data format, and drops the batch axis if it had none.
  Wire restored(Wire y) const {
    if (is_first_) y = channels_first(y, rank_ + 2);
    return is_single_ ? squeeze(y, {0}) : y;
  }

  Wire images;

 protected:
  int rank_;
  bool is_first_;
  bool is_single_;
};

}  // namespace netlift::keras::functions
