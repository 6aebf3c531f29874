

#include "ops/gather.h"
#include "read/caffe2/ops/table.h"
#include "tensor/elements.h"

namespace netlift::caffe2 {
namespace {

// A list that is an argument or else a constant input.
Integers known_list(Call& op, std::size_t index, std::string_view name) {
  if (op.input_count() <= index) return op.integers(name);
  const Constant& constant = op.input(index).fact().constant;
  require(constant.has_values() && is_integer(constant.dtype()), "\"", name,
          "\" must be integers that are the same on every run");
  return integers_of(constant.tensor());
}

// Without an `axis`, Caffe2 does not look at `add_axis`.
bool has_own_axis(Call& op) { return op.flag("add_axis") && op.has("axis"); }

std::int64_t joining_axis(Call& op) { return op.integer("axis", op.is_channels_last() ? 3 : 1); }

Wire concatenate(Call& op) {
  const std::int64_t axis = joining_axis(op);
  const bool adds_axis = has_own_axis(op);
  std::vector<Wire> parts = op.inputs();
  std::vector<Size> lengths;
  for (Wire& part : parts) {
    if (adds_axis) part = unsqueeze(part, {axis});
    lengths.emplace_back(size_of(part, axis));
  }
  op.give(1, cast(size_list(parts[0], lengths), DType::int32));
  return concat(parts, axis);
}

Wire split(Call& op) {
  const std::int64_t axis = joining_axis(op);
  const bool drops_axis = has_own_axis(op);
  const Wire x = op.input();
  const Integers lengths = known_list(op, 1, "split");
  const auto count = static_cast<std::int64_t>(op.output_count());
  require(lengths.empty() || std::ssize(lengths) == count, "the lengths ", lengths, " do not suit ",
          count, " outputs");
  std::vector<Wire> parts =
      lengths.empty() ? oplist::split_evenly(x, axis, count) : oplist::split(x, axis, lengths);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (drops_axis) parts[index] = squeeze(parts[index], {axis});
    op.give(index, parts[index]);
  }
  return parts[0];
}

Wire reshape_op(Call& op) {
  const Wire x = op.input();
  op.give(1, oplist::shape_of(x));
  return oplist::reshape_copying_zeros(
      x, op.input_count() > 1 ? op.input(1) : x.integers(op.integers("shape")));
}

Wire transpose_op(Call& op) {
  if (const Axes order = op.integers("axes"); !order.empty()) return transpose(op.input(), order);
  return oplist::once_ranked(op.input(), [](Wire x) {
    const Axes axes = axis_range(0, x.rank());
    return transpose(x, {axes.rbegin(), axes.rend()});
  });
}

// Here -1 is the end, not the last element.
Wire slice_op(Call& op) {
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
Wire gather(Call& op) {
  const std::int64_t axis = op.integer("axis", usual_axis);
  return emit(ops::Gather{axis, 0, op.flag("wrap_indices", axis == 0)}, {op.input(), op.input(1)});
}

template <ops::Reduce::Kind kind>
Wire reduction(Call& op) {
  const Axes axes = op.integers("axes");
  const bool keeps = op.flag("keepdims", true);
  if (!axes.empty()) return reduce(kind, op.input(), axes, keeps);
  return oplist::once_ranked(
      op.input(), [=](Wire x) { return reduce(kind, x, axis_range(0, x.rank()), keeps); });
}

template <bool largest>
Wire arg_extreme(Call& op) {
  const std::int64_t axis = op.integer("axis", -1);
  Wire x = op.input();
  if (is_float(x.dtype())) {
    // Caffe2 starts with the first element. Nothing beats a NaN there, and a later NaN beats
    // nothing.
    const auto without_nan = [](Wire part, double by) {
      return select(compare(ops::Compare::Relation::equal, part, part), part, part.scalar(by));
    };
    const double best = largest ? infinity : -infinity;
    x = concat({without_nan(slice(x, axis, 0, 1), best), without_nan(slice(x, axis, 1), -best)},
               axis);
  }
  const Wire index = oplist::index_of_extreme(x, axis, largest);
  return op.flag("keepdims", true) ? index : squeeze(index, {axis});
}

oplist::Layout channels_first(Wire x) { return {false, x.shape().is_ranked() ? x.rank() : 4}; }

}  // namespace

Entries shape_ops() {
  return {
      {"Concat DepthConcat", concatenate},
      {"Split DepthSplit", split},
      {"Reshape", reshape_op},
      {"Flatten", [](Call& op) { return oplist::as_matrix(op.input(), op.integer("axis", 1)); }},
      {"FlattenToVec", [](Call& op) { return reshape(op.input(), {-1}); }},
      {"Squeeze", [](Call& op) { return squeeze(op.input(), op.integers("dims")); }},
      {"ExpandDims", [](Call& op) { return unsqueeze(op.input(), op.integers("dims")); }},
      {"Transpose", transpose_op},
      {"NCHW2NHWC", [](Call& op) { return channels_first(op.input()).to_last(op.input()); }},
      {"NHWC2NCHW", [](Call& op) { return channels_first(op.input()).from_last(op.input()); }},
      {"Slice", slice_op},
      {"Gather", gather<0>},
      {"BatchGather", gather<1>},
      {"Shape", [](Call& op) { return oplist::shape_of(op.input()); }},
      {"ReduceSum", reduction<ops::Reduce::Kind::sum>},
      {"ReduceMean", reduction<ops::Reduce::Kind::mean>},
      {"ReduceMax", reduction<ops::Reduce::Kind::max>},
      {"ReduceMin", reduction<ops::Reduce::Kind::min>},
      {"ArgMax", arg_extreme<true>},
      {"ArgMin", arg_extreme<false>},
  };
}

}  // namespace netlift::caffe2
