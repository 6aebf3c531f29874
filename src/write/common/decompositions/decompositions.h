#pragma once

#include <optional>

#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/shapes.h"
#include "ops/conv_transpose.h"
#include "ops/pool.h"
#include "ops/resize.h"
#include "write/common/node_writer.h"

// A decomposition expresses an operator that the target lacks in terms of simpler operators. This
// header also has the helpers that decompositions and the two dialects share.
namespace netlift::write {

/// The node's outputs from simpler operators, or nothing if it has no decomposition.
Wires decompose(NodeWriter& node);

/// Merges a transpose or a reshape with one that comes just before it. Nothing if there is none.
Wires merge_with_previous_move(NodeWriter& node);

/// True for an operator that must not be computed in a wider dtype: a cast, a bit cast, an
/// assertion or an operator on lists.
bool must_keep_dtype(const Op& op);

void add_elementwise_decompositions(TranslationTable& table);
void add_movement_decompositions(TranslationTable& table);
void add_reduction_decompositions(TranslationTable& table);
void add_suppression_decompositions(TranslationTable& table);
void add_linear_algebra_decompositions(TranslationTable& table);
void add_special_decompositions(TranslationTable& table);
void add_window_decompositions(TranslationTable& table);
void add_resize_decompositions(TranslationTable& table);
void add_viterbi_decompositions(TranslationTable& table);
void add_recurrent_decompositions(TranslationTable& table);

// Values and sizes.

/// Like `clamp`, but the maximum is taken first, so `high` wins where the bounds cross.

Wire clamped(Wire x, Wire low, Wire high);
/// NaN where x is NaN, and zero elsewhere, even at an infinity. Adding it to a result restores the
/// NaNs that a runtime's kernel has dropped.
Wire nan_or_zero(Wire x);
/// All elements of x as an int64 list.
Wire as_list(Wire x);
/// One element of a list of integers, as an int64 list of one.
Wire entry(Wire list, std::int64_t index);

/// x with one more slice, filled with a scalar, at the back or the front of an axis.
Wire with_extra_slice(Wire x, int axis, Wire fill, bool at_front = false);
/// True for a constant of zeros, also behind an Expand.
bool is_zeros(Wire x);
/// A constant that is broadcast against `y`, expanded to the shape of y's axes from `begin` up to
/// `end`. No value if it is no constant, or varies along another axis.
Wire along_axes(Wire constant, Wire y, int begin, int end);

bool are_all_ones(const Axes& values);
/// If the axes are the last ones of the shape, the first of them.
std::optional<int> first_of_last_axes(const Axes& axes, const Shape& shape);
/// False if the size is at least 1 in every run.
bool may_be_zero(const Dim& size);
/// True for a size that depends on values, such as the number of boxes found. It is often 0.
bool depends_on_data(const Dim& size);
/// Constant sizes that reshape `from` to `to`, where 0 copies a size and -1 is whatever is left.
std::optional<Axes> constant_sizes(const Shape& from, const Shape& to);

/// Writes a loop of `count` iterations. `body` is given the index of each, and leaves `continues`
/// unset.
Wires counted_loop(NodeWriter& node, Wire count, const Wires& carried, const Wires& collected_like,
                   const std::function<Loop::Iteration(Wire number, const Wires& carried)>& body);

// Elementwise operators, reductions and padding.

/// True for x * relu6(x + 3) / 6, the only hard swish that the targets have an op for.
bool is_standard_hard_swish(const Activation& activation);
/// A function of float64 that ONNX Runtime has only for float32, computed to full precision. No
/// value for any other function or dtype.
Wire in_double_precision(UnaryFunction function, Wire x);

/// For a Reduce: whether one of its axes may be empty, and its result for no elements.
bool may_reduce_empty_axis(const NodeWriter& node);
Wire empty_reduction(const NodeWriter& node);
/// `extreme`, a runtime's result for a Reduce by minimum or maximum, with NaN wherever one of the
/// reduced elements was NaN.
Wire with_reduced_nans(const NodeWriter& node, Wire extreme);
/// As int64, 1 for each element along an axis that differs from the one before it, and 0 otherwise.
Wire starts_of_runs(Wire x, int axis);

/// True if a Pad's amounts are constant, not negative, and less than the sizes of their axes.
/// Runtimes need that in every mode but the constant one.
bool padding_fits_axes(const NodeWriter& node);

// Convolution and pooling, on channels-first images.

/// The spatial sizes of a Conv's or a ConvTranspose's kernel.
Axes kernel_size(Wire kernel);
/// A Conv's kernel as [filters, channels / groups, size...].
Wire filters_first(Wire kernel);
/// A ConvTranspose's kernel as [channels, filters / groups, size...].
Wire channels_first_kernel(Wire kernel, std::int64_t groups);
/// The dtype and the NCHW shape of a node whose result is NHWC.
Fact channels_first_result(const NodeWriter& node);

/// The same window for images of this shape, with its padding as numbers and with a stride and a
/// dilation for every axis. Nothing if the padding depends on a free size.
std::optional<ops::Window> with_explicit_padding(const ops::Window& window, const Shape& x,
                                                 const Axes& size);
/// The same for a transposed convolution, which then needs no output sizes as an input. Nothing
/// also if its output padding would be as large as a stride.
std::optional<ops::ConvTranspose> with_explicit_padding(const ops::ConvTranspose& op,
                                                        const NodeWriter& node);
/// True if `padded`, from `with_explicit_padding`, pads more than `window` did in order to round
/// the output's size up. An average must not count that extra padding.
bool pads_more_than_given(const ops::Window& window, const ops::Window& padded);
/// True if a pooling gives one output for an input that is shorter than its window, and x may be
/// that short.
bool may_be_shorter_than_window(const ops::Window& window, Wire x, const Axes& size);

/// A Conv or a ConvTranspose as a matrix product, for a dtype that the target cannot convolve. No
/// value if its padding has to be decomposed first.
Wire convolution_as_matmul(const NodeWriter& node, const Op& op);

/// True for a max pooling whose padding takes part in the maximum, as zeros.
bool pads_with_zeros(const ops::Pool& op);
/// True if following first inputs back from x soon leads to a convolution.
bool comes_after_convolution(Wire x);
/// True if a max pooling of x should be decomposed so that it treats NaN and -infinity as its
/// source does; each runtime's kernel has its own rule for them. False after a convolution, where
/// that would take every convolutional network off the runtime's fast kernels.
bool decomposes_for_nans(const ops::Pool& op, Wire x);

// Resizing. In each of these the node is a Resize.

/// True if `op` and `other` give the same result at every size that the node may meet.
bool resizes_identically(const NodeWriter& node, const ops::Resize& op, const ops::Resize& other);
/// The factor by which the node enlarges an axis, if that is a whole number.
std::optional<std::int64_t> whole_factor(const NodeWriter& node, std::int64_t axis);
/// A Resize of a channels-last image as a channels-first one between transposes. No value if the
/// axes are not those of a channels-last image.
Wire resize_channels_first(const NodeWriter& node, ops::Resize op);
/// True if it leaves the batch and the channels of a channels-first image alone.
bool resizes_only_spatial_axes(const NodeWriter& node, const ops::Resize& op);
/// The sizes of the result, from `first_axis` on.
std::vector<Size> resized_sizes(const NodeWriter& node, const ops::Resize& op, int first_axis);

}  // namespace netlift::write
