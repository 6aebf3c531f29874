#include <cmath>
#include <set>

#include "compose/unique.h"
#include "ops/require.h"
#include "ops/top_k.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

// Ops that sort, search or count.
namespace netlift::paddle {
namespace {

using Ties = ops::TopK::Ties;

template <bool largest>
Wire arg_extreme(OpReader& op) {
  Wire x = op.input();
  // Paddle skips NaN. TopK does not, nor may the ArgMin of a converted model, so NaN is replaced.
  if (is_float(x.dtype())) x = select(is_nan(x), x.scalar(largest ? -HUGE_VAL : HUGE_VAL), x);
  const bool flattens = op.flag("flatten") || x.rank() == 0;
  const std::int64_t given = op.known_integer("axis", -1);
  const std::int64_t axis = flattens ? 0 : given;
  Wire index = squeeze(index_of_extreme(flattens ? reshape(x, {-1}) : x, axis, largest), {axis});
  if (op.keeps_axes()) index = unsqueeze(index, flattens ? axis_range(0, x.rank()) : Axes{axis});
  return cast(index, op.dtype("dtype").value_or(DType::int64));
}

Wire with_indices(OpReader& op, const std::vector<Wire>& results) {
  op.set_output("Indices", {results[1]});
  return results[0];
}

// For results that have one element along an axis, which is dropped unless the op keeps it.
Wire with_indices(OpReader& op, Wire values, Wire indices, std::int64_t axis) {
  const Axes dropped = op.keeps_axes() ? Axes{} : Axes{axis};
  return with_indices(op, {squeeze(values, dropped), squeeze(indices, dropped)});
}

std::vector<Wire> sorted_along(Wire x, const ops::TopK& order) {
  return emit_all(order, {x, size_of(x, order.axis)});
}

Wire top_k(OpReader& op) {
  const Wire x = op.input();
  const Wire count = op.required_sizes("K k");
  const Ties ties = op.flag("sorted", true) ? Ties::as_selection : Ties::as_unsorted_selection;
  return with_indices(
      op, emit_all(ops::TopK{op.integer("axis", -1), op.flag("largest", true), ties}, {x, count}));
}

Wire argsort(OpReader& op) {
  const Ties ties = op.flag("stable") ? Ties::first : Ties::as_sort;
  return with_indices(
      op, sorted_along(op.input(), {op.integer("axis", -1), op.flag("descending"), ties}));
}

Wire kth_value(OpReader& op) {
  const Wire x = op.input();
  const std::int64_t axis = op.integer("axis", -1);
  const std::vector<Wire> least =
      emit_all(ops::TopK{axis, false, Ties::as_unsorted_selection}, {x, op.required_sizes("k")});
  return with_indices(op, slice(least[0], axis, -1), slice(least[1], axis, -1), axis);
}

// Whether each slice along an axis differs from the one before it, element by element.
Wire starts_a_run(Wire x, std::int64_t axis) {
  const Wire first = broadcast_like(x.constant(Tensor::of<bool>({}, {true})), slice(x, axis, 0, 1));
  return concat({first, ~equal(slice(x, axis, 1), slice(x, axis, 0, -1))}, axis);
}

// For each element, the index of the last one up to it that is marked.
Wire last_marked(Wire marks, std::int64_t axis) {
  const Wire places = along(arange(size_of(marks, axis)), axis, marks.rank());
  return emit(ops::Accumulate{ops::Accumulate::Kind::max, axis}, {only_where(marks, places)});
}

// The mode is the last element of the first longest run of equal values, after sorting.
Wire mode_op(OpReader& op) {
  const Wire x = op.input();
  const int axis = resolve_axis(op.integer("axis", -1), x.rank());
  const std::vector<Wire> sorted = sorted_along(x, {axis, false, Ties::as_sort});
  const Wire lengths = indices_like(x, axis) - last_marked(starts_a_run(sorted[0], axis), axis);
  const Wire end = index_of_extreme(lengths, axis, true);
  return with_indices(op, gather_elements(sorted[0], end, axis),
                      gather_elements(sorted[1], end, axis), axis);
}

template <ops::Accumulate::Kind kind>
Wire running_extreme(OpReader& op) {
  const Wire x = op.input();
  const int axis = resolve_axis(op.integer("axis", -1), x.rank());
  const Wire y = emit(ops::Accumulate{kind, axis}, {x});
  return with_indices(op, {y, cast(last_marked(equal(x, y) | is_nan(x), axis),
                                   op.dtype("dtype").value_or(DType::int64))});
}

Wire median(OpReader& op) {
  const Wire given = op.input();
  Axes axes = op.integers("axis");
  axes = axes.empty() ? axis_range(0, given.rank()) : resolved_axes(axes, given.rank());
  const int kept = given.rank() - static_cast<int>(axes.size());
  require(std::ssize(std::set(axes.begin(), axes.end())) == std::ssize(axes), "the axes ", axes,
          " repeat");
  const Wire x =
      merge_axes(transpose(given, order_with_last(axes, given.rank())), kept, given.rank());

  // Sorting puts NaN last.
  const std::vector<Wire> sorted = sorted_along(x, {-1, false});
  const Wire count = sum(int64(~is_nan(x)), {-1}, true);
  const bool skips_nan = op.type() == "nanmedian";
  const auto middle = [&](Wire place) {
    return skips_nan ? place : select(count < size_of(x, -1), count, place);
  };
  const Wire low = middle(maximum(count - 1, 0) / 2);
  const auto shaped = [&](Wire y) {
    return unsqueeze(squeeze(y, {-1}), op.keeps_axes() ? axes : Axes{});
  };
  const Wire below = gather_elements(sorted[0], low, -1);
  if (op.string("mode", "avg") != "min")
    return shaped((below + gather_elements(sorted[0], middle(count / 2), -1)) / 2);
  // Which of several equal values is named depends on how many of them Paddle selects.
  const Wire selected =
      skips_nan ? maximum(reduce_all(Reduction::max, count), 1) : size_of(x, -1) / 2 + 1;
  const Wire indices = emit_all(ops::TopK{-1, false, Ties::as_selection}, {x, selected})[1];
  const Wire of_nan = skips_nan ? low.scalar(-1) : gather_elements(sorted[1], low, -1);
  op.set_output("MedianIndex",
                {shaped(select(is_nan(below), of_nan,
                               gather_elements(indices, minimum(low, selected - 1), -1)))});
  return shaped(below);
}

Wire search_sorted(OpReader& op) {
  const Wire bounds = op.input("SortedSequence");
  const Wire values = unsqueeze(cast(op.input("Values"), bounds.dtype()), {-1});
  const Wire rows = bounds.rank() == 1 ? bounds : unsqueeze(bounds, {-2});
  const Wire is_passed = ~(op.flag("right") ? values < rows : values <= rows);
  return sum(cast(is_passed, op.flag("out_int32") ? DType::int32 : DType::int64), {-1});
}

// The input of an op that finds distinct slices, and the axis along which they lie.
std::pair<Wire, std::int64_t> slices_of(OpReader& op) {
  op.ignore("return_index return_inverse return_counts");
  const Axes axis = op.integers("axis");
  const Wire x = op.input();
  if (axis.empty()) return {reshape(x, {-1}), 0};
  return {x, resolve_axis(axis[0], x.rank())};
}

void set_indices(OpReader& op, std::string_view slot, Wire indices) {
  op.set_output(slot, {cast(indices, op.dtype("dtype").value_or(DType::int64))});
}

Wire unique(OpReader& op) {
  const auto [x, axis] = slices_of(op);
  // Paddle sorts the slices as they are after swapping the axis with the first.
  Axes order = axis_range(0, x.rank());
  std::swap(order[0], order[axis]);
  const UniqueSlices found = unique_slices(transpose(x, order), 0, op.flag("is_sorted"));
  set_indices(op, "Indices", found.first_indices);
  set_indices(op, "Index", found.inverse);
  set_indices(op, "Counts Count", found.counts);
  return transpose(found.values, order);
}

Wire unique_consecutive(OpReader& op) {
  const auto [x, axis] = slices_of(op);
  Axes others = axis_range(0, x.rank());
  others.erase(others.begin() + axis);
  const Wire is_start = reduce(Reduction::max, starts_a_run(x, axis), others);
  const Wire starts = squeeze(nonzero(is_start), {1});
  set_indices(op, "Index", cumulative_sum(int64(is_start), 0) - 1);
  set_indices(op, "Counts", slice(concat({starts, size_of(x, axis)}, 0), 0, 1) - starts);
  return take(x, starts, axis);
}

Wire bincount_op(OpReader& op) {
  const Wire x = int64(op.input());
  const Wire bins = emit(ops::Require{"bincount takes no negative number"}, {x, x >= 0});
  Wire weights = op.optional_input("Weights");
  if (weights && weights.dtype() != DType::float32) weights = cast(weights, DType::float64);
  const Wire count =
      maximum(reduce_all(Reduction::max, bins) + 1, op.scalar("minlength", DType::int64, 0));
  return bincount(bins, count, weights);
}

Wire histogram(OpReader& op) {
  const Wire x = reshape(op.input(), {-1});
  const auto bins = static_cast<double>(op.integer("bins", 100));
  Wire low = op.scalar("min", x.dtype(), 0);
  Wire high = op.scalar("max", x.dtype(), 0);
  if (low.fact().scalar() == high.fact().scalar()) {
    low = reduce_all(Reduction::min, x);
    high = reduce_all(Reduction::max, x);
  }
  const Wire margin = cast(equal(low, high), x.dtype());
  low = low - margin;
  high = high + margin;
  const Wire is_inside = (x >= low) & (x <= high);
  const Wire bin = int64(only_where(is_inside, (x - low) * bins / (high - low)));
  const bool is_density = op.flag("density");
  const Wire given = op.optional_input("Weight");
  const Wire weights = given ? cast(reshape(given, {-1}), DType::float32)
                             : cast(x.scalar(1), is_density ? DType::float32 : DType::int64);
  const Wire totals =
      bincount(minimum(bin, bins - 1), bin.scalar(bins), only_where(is_inside, weights));
  if (!is_density) return totals;
  return totals * bins / (reduce_all(Reduction::sum, totals) * cast(high - low, DType::float32));
}

}  // namespace

OpFamily ordering_ops() {
  return {
      {"arg_max argmax", arg_extreme<true>, "X axis"},
      {"arg_min argmin", arg_extreme<false>, "X axis"},
      {"top_k top_k_v2 topk", top_k, "X k", "Out Indices"},
      {"argsort", argsort, "X", "Out Indices"},
      {"kthvalue", kth_value, "X", "Out Indices"},
      {"mode", mode_op, "X", "Out Indices"},
      {"cummax", running_extreme<ops::Accumulate::Kind::max>, "X", "Out Indices"},
      {"cummin", running_extreme<ops::Accumulate::Kind::min>, "X", "Out Indices"},
      {"median nanmedian", median, "X", "Out MedianIndex"},
      {"searchsorted", search_sorted, "SortedSequence Values"},
      {"unique unique_with_counts", unique, "X", "Out Indices Index Counts"},
      {"unique_consecutive", unique_consecutive, "X", "Out Index Counts"},
      {"bincount", bincount_op, "X Weights minlength"},
      {"histogram", histogram, "X Weight"},
  };
}

}  // namespace netlift::paddle
