

#include "compose/channels.h"
#include "compose/deferred.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/shapes.h"
#include "compose/split.h"
#include "ops/gather.h"
#include "read/caffe2/ops/table.h"
#include "tensor/elements.h"

namespace netlift::caffe2 {
namespace {

// A list that is given as a constant input or, if the op has no such input, as an argument.
Integers known_list(OpReader& op, std::size_t index, std::string_view name) {
  if (op.input_count() <= index) return op.integers(name);
  const Constant& constant = op.input(index).fact().constant;
  require(constant.has_values() && is_integer(constant.dtype()), "\"", name,
          "\" must be integers that are the same on every run");
  return integers_of(constant.tensor());
}

// Without an `axis`, Caffe2 does not look at `add_axis`.
bool has_own_axis(OpReader& op) { return op.flag("add_axis") && op.has("axis"); }

std::int64_t joining_axis(OpReader& op) {
  return op.integer("axis", op.is_channels_last() ? 3 : 1);
}

Wire concatenate(OpReader& op) {
  const std::int64_t axis = joining_axis(op);
  const bool adds_axis = has_own_axis(op);
  std::vector<Wire> parts = op.inputs();
  std::vector<Size> lengths;
  for (Wire& part : parts) {
    if (adds_axis) part = unsqueeze(part, {axis});
    lengths.emplace_back(size_of(part, axis));
  }
  op.set_output(1, int32(size_list(parts[0], lengths)));
  return concat(parts, axis);
}

Wire split(OpReader& op) {
  const std::int64_t axis = joining_axis(op);
  const bool drops_axis = has_own_axis(op);
  const Wire x = op.input();
  const Integers lengths = known_list(op, 1, "split");
  const auto count = static_cast<std::int64_t>(op.output_count());
  require(lengths.empty() || std::ssize(lengths) == count, "the lengths ", lengths, " do not suit ",
          count, " outputs");
  std::vector<Wire> parts =
      lengths.empty() ? split_evenly(x, axis, count) : split(x, axis, lengths);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (drops_axis) parts[index] = squeeze(parts[index], {axis});
    op.set_output(index, parts[index]);
  }
  return parts[0];
}

Wire reshape_op(OpReader& op) {
  const Wire x = op.input();
  op.set_output(1, shape_of(x));
  return reshape_copying_zeros(
      x, op.input_count() > 1 ? op.input(1) : x.integers(op.integers("shape")));
}

Wire transpose_op(OpReader& op) {
  if (const Axes order = op.integers("axes"); !order.empty()) return transpose(op.input(), order);
  return once_ranked(op.input(), [](Wire x) {
    const Axes axes = axis_range(0, x.rank());
    return transpose(x, {axes.rbegin(), axes.rend()});
  });
}

// In Caffe2's slice, -1 lies just past the last element, -2 is the last element, and so on.
Wire slice_op(OpReader& op) {
  const Wire x = op.input();
  Integers starts = known_list(op, 1, "starts");
  Integers ends = known_list(op, 2, "ends");
  for (Integers* bounds : {&starts, &ends}) {
    for (std::int64_t& bound : *bounds) {
      if (bound < 0) bound = bound == -1 ? ops::Slice::past_last : bound + 1;
    }
  }
  return emit(ops::Slice{axis_range(0, static_cast<int>(starts.size()))},
              {x, x.integers(starts), x.integers(ends)});
}

template <int usual_axis>
Wire gather(OpReader& op) {
  const std::int64_t axis = op.integer("axis", usual_axis);
  return emit(ops::Gather{axis, 0, op.flag("wrap_indices", axis == 0)}, {op.input(), op.input(1)});
}

template <Reduction kind>
Wire reduction(OpReader& op) {
  const Axes axes = op.integers("axes");
  const bool keeps = op.flag("keepdims", true);
  if (!axes.empty()) return reduce(kind, op.input(), axes, keeps);
  return once_ranked(op.input(),
                     [=](Wire x) { return reduce(kind, x, axis_range(0, x.rank()), keeps); });
}

template <bool largest>
Wire arg_extreme(OpReader& op) {
  const std::int64_t axis = op.integer("axis", -1);
  Wire x = op.input();
  if (is_float(x.dtype())) {
    // Caffe2 starts with the first element and replaces it only by a better one. Comparisons with
    // NaN are false, so a NaN wins if it comes first, and never otherwise.
    const auto without_nan = [](Wire part, double by) {
      return masked_fill(part, is_nan(part), by);
    };
    const double best = largest ? infinity : -infinity;
    x = concat({without_nan(slice(x, axis, 0, 1), best), without_nan(slice(x, axis, 1), -best)},
               axis);
  }
  const Wire index = index_of_extreme(x, axis, largest);
  return op.flag("keepdims", true) ? index : squeeze(index, {axis});
}

ChannelLayout nchw_layout(Wire x) { return {false, x.shape().is_ranked() ? x.rank() : 4}; }

}  // namespace

OpFamily shape_ops() {
  return {
      {"Concat DepthConcat", concatenate},
      {"Split DepthSplit", split},
      {"Reshape", reshape_op},
      {"Flatten", [](OpReader& op) { return as_matrix(op.input(), op.integer("axis", 1)); }},
      {"FlattenToVec", [](OpReader& op) { return reshape(op.input(), {-1}); }},
      {"Squeeze", [](OpReader& op) { return squeeze(op.input(), op.integers("dims")); }},
      {"ExpandDims", [](OpReader& op) { return unsqueeze(op.input(), op.integers("dims")); }},
      {"Transpose", transpose_op},
      {"NCHW2NHWC", [](OpReader& op) { return nchw_layout(op.input()).to_last(op.input()); }},
      {"NHWC2NCHW", [](OpReader& op) { return nchw_layout(op.input()).from_last(op.input()); }},
      {"Slice", slice_op},
      {"Gather", gather<0>},
      {"BatchGather", gather<1>},
      {"Shape", [](OpReader& op) { return shape_of(op.input()); }},
      {"ReduceSum", reduction<Reduction::sum>},
      {"ReduceMean", reduction<Reduction::mean>},
      {"ReduceMax", reduction<Reduction::max>},
      {"ReduceMin", reduction<Reduction::min>},
      {"ArgMax", arg_extreme<true>},
      {"ArgMin", arg_extreme<false>},
  };
}

}  // namespace netlift::caffe2
