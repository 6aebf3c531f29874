#pragma once

#include <optional>

#include "compose/coordinates.h"
#include "ops/conv_transpose.h"
#include "ops/pool.h"
#include "ops/resize.h"
#include "write/common/node_writer.h"

// Operators in terms of other operators, for a target that lacks them.
namespace netlift::writing {

/// The node's outputs from other operators, or nothing if it has no such spelling.
Wires spell(Call& call);

/// Merges a transpose or a reshape with one before it. Nothing if there is none.
Wires tidy(Call& call);

/// True for an operator that means something else in a wider dtype, or computes on no elements.
bool has_own_dtypes(const Op& op);

void add_elementwise_spellings(Table& table);
void add_movement_spellings(Table& table);
void add_reduction_spellings(Table& table);
void add_suppression_spellings(Table& table);
void add_linear_algebra_spellings(Table& table);
void add_special_spellings(Table& table);
void add_window_spellings(Table& table);
void add_sampling_spellings(Table& table);
void add_decoding_spellings(Table& table);
void add_recurrent_spellings(Table& table);

// What spellings and targets share.

Wire is_below(Wire a, Wire b);
Wire is_equal(Wire a, Wire b);
Wire both(Wire a, Wire b);
Wire clamped(Wire x, Wire low, Wire high);
/// NaN where x is, and zero elsewhere, even for an infinity. Adding it to a result restores the
/// NaNs that a runtime's kernel has dropped.
Wire nans_of(Wire x);
using ops::as_scalar;
using ops::count_up_to;
using ops::length_of;
/// All elements of x as an int64 list.
Wire as_list(Wire x);
Wire take(Wire x, std::int64_t axis, Wire indices);
/// x with one more slice at the back of an axis, or at its front, which is filled with a scalar.
Wire extended(Wire x, int axis, Wire fill, bool at_front = false);
/// True for a constant of zeros, and for one that is broadcast.
bool is_zeros(Wire x);

/// False if the size is at least 1 on every run.
bool may_be_zero(const Dim& size);
/// True for a size that hangs on values, such as the number of boxes found. It is often 0.
bool depends_on_data(const Dim& size);
/// For a node that is a Reduce: whether it may take in no elements, and what it gives then.
bool may_reduce_nothing(const Call& call);
Wire result_of_nothing(const Call& call);
/// `extreme`, a runtime's minimum or maximum for the node, with NaN wherever an element was NaN.
Wire with_reduced_nans(const Call& call, Wire extreme);

/// As int64, 1 for each element along an axis that differs from the one before it, and 0 otherwise.
Wire starts_of_runs(Wire x, int axis);

/// The functions that ONNX Runtime has only for float32, to the precision of float64. No value for
/// any other.
Wire in_double_precision(UnaryFunction function, Wire x);

/// The node, a Conv or a ConvTranspose with its channels first, as a matrix product. No value if it
/// has to be spelled without its padding first.
Wire convolution_as_product(const Call& call, const Op& op);

/// True if the node, a pooling, gives a window for an input that is too short to fill one, and may
/// meet such an input.
bool may_fall_short(const ops::Window& window, Wire x, const Axes& size);

/// A constant that is broadcast against `y` and varies only along y's axes from `begin` up to
/// `end`, in the shape of those. No value if it is not such a constant.
Wire along_axes(Wire constant, Wire y, int begin, int end);

/// The first of the axes if they are all those from there on.
std::optional<int> first_of_last_axes(const Axes& axes, const Shape& shape);

/// Constant sizes that reshape `from` to `to`, where 0 copies a size and -1 is whatever is left.
std::optional<Axes> constant_sizes(const Shape& from, const Shape& to);

/// True if the node, a Pad, adds known amounts that are less than their axes' sizes, as a runtime
/// needs where it repeats elements.
bool repeats_within_reach(const Call& call);

/// A loop of `count` rounds. `body` is given each one's number, and leaves `goes_on` unset.
Wires repeat(Call& call, Wire count, const Wires& carried, const Wires& collected_like,
             const std::function<Loop::Round(Wire number, const Wires& carried)>& body);

/// The spatial sizes of a Conv's or a ConvTranspose's kernel.
Axes kernel_size(Wire kernel);

/// The same window on channels-first images of this shape, with every list full and only given
/// padding. Nothing if the padding depends on a free size.
std::optional<ops::Window> settled(const ops::Window& window, const Shape& x, const Axes& size);

/// The same for the node, a transposed convolution, which then needs no sizes. Nothing also if its
/// output padding would reach a stride.
std::optional<ops::ConvTranspose> settled(const ops::ConvTranspose& op, const Call& call);

/// True for a maximum in which the padding takes part, as zeros.
bool pads_with_zeros(const ops::Pool& op);

/// True if x is computed, through its nodes' first inputs, from a convolution not far before it.
bool comes_after_convolution(Wire x);

/// Runtimes' max poolings each treat NaN and -infinity in their own way. True if the pooling of x
/// is to be spelled so as to treat them as its source does. After a convolution it is not, as that
/// would take every convolutional network off the runtime's fast kernels.
bool can_afford_exact_maximum(const ops::Pool& op, Wire x);

/// True if a settled window has more padding than the file gave, which a mean must not count.
bool overhangs(const ops::Window& window, const ops::Window& settled);

/// From a Conv's kernel to [filters, channels / groups, size...].
Wire filters_first(Wire kernel);
/// From a ConvTranspose's kernel to [channels, filters / groups, size...].
Wire channels_first_kernel(Wire kernel, std::int64_t groups);

/// True if `other` takes the samples that the node, a Resize, does at the sizes that it can meet.
bool samples_alike(const Call& call, const ops::Resize& op, const ops::Resize& other);

/// By how much the node, a Resize, multiplies the size of an axis, if by a whole number.
std::optional<std::int64_t> whole_factor(const Call& call, std::int64_t axis);

/// The node, a Resize of a channels-last image, between transposes. No value if it is not one.
Wire resize_channels_first(const Call& call, ops::Resize op);

}  // namespace netlift::writing
