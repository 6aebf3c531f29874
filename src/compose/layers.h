#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "compose/wire.h"
#include "ops/resize.h"

// Compositions that both frameworks define alike.
namespace netlift::oplist {

/// Where a batch of images, of `rank` axes, has its channels: second or last.
struct Layout {
  bool is_channels_last;
  int rank;

  int channel_axis() const { return is_channels_last ? rank - 1 : 1; }
  Axes spatial_axes() const;
  /// To the layout that convolution and pooling take, and back. The rank of x may be unknown.
  Wire to_last(Wire x) const;
  Wire from_last(Wire x) const;
};

/// x, known to have this rank. Where that is not known yet, each run checks it.
Wire with_rank(Wire x, int rank);

/// What `build` makes of the operands: at once if `is_settled`, or else once their shapes are
/// known. Until then the result is known to be like `outline`.
Wire once_known(bool is_settled, const std::vector<Wire>& operands, const Fact& outline,
                const std::function<Wire(const std::vector<Wire>&)>& build);
/// The same for one operand whose rank may be unknown, and a result of its dtype.
Wire once_ranked(Wire x, const std::function<Wire(Wire)>& build);

/// `y` with axes of size 1 appended, so that its first axis broadcasts against x's `axis`.
Wire aligned(Wire y, Wire x, std::int64_t axis);

/// One value for each channel of x, in a shape that broadcasts against it.
Wire per_channel(Wire values, Wire x, bool is_channels_last);

/// x * scale + offset, each for one channel and either of which may be absent.
Wire scale_channels(Wire x, Wire scale, Wire offset, bool is_channels_last);

struct BatchStatistics {
  Wire scale;
  Wire offset;
  Wire mean;
  Wire variance;
  double epsilon;
};
Wire batch_norm(Wire x, const BatchStatistics& statistics, bool is_channels_last);

/// Normalises each group of neighbouring channels of each image.
Wire group_norm(Wire x, const Layout& layout, std::int64_t groups, double epsilon);

/// x * (bias + scale * s)^-power, where s sums the squares of the `size` channels around each.
struct LocalResponse {
  std::int64_t size;
  double bias;
  double scale;
  double power;
};
/// Returns the result, and what was raised to the power.
std::vector<Wire> local_response_norm(Wire x, const Layout& layout, const LocalResponse& response);

/// Deals the channels of `groups` runs out in turn, as ShuffleNet does.
Wire shuffle_channels(Wire x, const Layout& layout, std::int64_t groups);

/// From [filters, channels, size...] to a Conv's kernel.
Wire conv_kernel(Wire weights);
/// From [channels, filters / groups, size...] to a ConvTranspose's kernel.
Wire transposed_conv_kernel(Wire weights, std::int64_t groups);

/// x with its axes from `axis` on made one. The rank of x may be unknown.
Wire flatten_from(Wire x, std::int64_t axis);
/// The matrix whose rows are x's axes before `axis`. The rank of x may be unknown.
Wire as_matrix(Wire x, std::int64_t axis);
/// x under the sizes in a list, where 0 stands for x's own size and -1 for whatever is left.
Wire reshape_copying_zeros(Wire x, Wire sizes);
Wire shape_of(Wire x);
/// Transposes each matrix in x. A vector stays as it is.
Wire swap_last_axes(Wire x);

/// Cuts x into parts of these lengths, of which one may be -1 for the rest.
std::vector<Wire> split(Wire x, std::int64_t axis, const Axes& lengths);
/// Cuts x into `count` equal parts.
std::vector<Wire> split_evenly(Wire x, std::int64_t axis, std::int64_t count);

/// x resized along each of the operator's axes by a factor, to a size that is rounded down.
Wire resize_by(Wire x, const ops::Resize& resize, const std::vector<double>& factors);
/// The size that `resize_by` gives an axis.
Wire scaled_size(Wire x, std::int64_t axis, double factor);

/// 0, 1, ... short of a count, which is a scalar or a list of one.
Wire count_to(Wire count);

/// Combines the parts from left to right.
Wire combine(BinaryFunction function, const std::vector<Wire>& parts);
/// The index of the first largest or smallest element along an axis, which stays.
Wire index_of_extreme(Wire x, std::int64_t axis, bool largest);

}  // namespace netlift::oplist
