// Operators that take in a whole axis: sums, orderings and selections.
#include "ops/detections.h"
#include "ops/non_zero.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "write/paddle/dialect.h"

namespace netlift::paddle_writer {
namespace {

Wire write_reduce(Call& call, const ops::Reduce& op) {
  using enum ops::Reduce::Kind;
  Wire x = call[0];
  if (op.axes.empty() || (op.kind == mean && !is_float(x.dtype()))) return {};
  // Paddle would widen the sum.
  if (op.kind == sum && x.dtype() == DType::int32)
    return writing::computed_in(call, DType::int64)[0];
  Axes axes = op.axes;
  for (std::int64_t& axis : axes) axis = resolve_axis(axis, x.rank());
  const bool takes_extreme = op.kind == min || op.kind == max;
  for (const std::int64_t axis : takes_extreme || op.kind == product ? axes : Axes{}) {
    // Paddle raises an error for these of no elements.
    if (writing::may_be_zero(x.shape()[axis]))
      x = writing::extended(x, static_cast<int>(axis), writing::result_of_nothing(call));
  }
  constexpr std::array names{"reduce_sum", "reduce_mean", "reduce_prod", "reduce_min",
                             "reduce_max"};
  Attributes attributes{
      {"dim", axes}, {"keep_dim", op.keeps_axes}, {"reduce_all", std::ssize(axes) == x.rank()}};
  if (op.kind == sum) attributes.insert({{"in_dtype", -1}, {"out_dtype", -1}});
  const Wire y = write(call, names.at(static_cast<int>(op.kind)), {{"X", x}}, attributes);
  return takes_extreme ? writing::with_reduced_nans(call, y) : y;
}

Wire write_accumulate(Call& call, const ops::Accumulate& op) {
  if (op.kind != ops::Accumulate::Kind::sum) return {};
  if (call[0].dtype() == DType::int32) return writing::computed_in(call, DType::int64)[0];
  return write(call, "cumsum", {{"X", call[0]}},
               {{"axis", op.axis},
                {"exclusive", op.exclusive},
                {"reverse", op.backwards},
                {"flatten", false}});
}

// Paddle's own kernel cuts differences off at -64, which logarithms and float64 show. Neither it
// nor oneDNN's gives NaN throughout a row whose maximum is not finite, so zero times that maximum
// is added.
Wire write_softmax(Call& call, const ops::Softmax& op) {
  if (op.log || call[0].dtype() == DType::float64 || has_many_axes(call[0])) return {};
  const Wire y = write(call, "softmax", {{"X", call[0]}}, {{"axis", op.axis}});
  return y + reduce(ops::Reduce::Kind::max, call[0], {op.axis}, true) * 0;
}

// The values in order along an axis, and their indices. Equal ones come in any order.
Wires write_sort(Call& call, Wire x, int axis, bool descends) {
  return write(call, "argsort", {{"X", x}}, {{"axis", axis}, {"descending", descends}},
               {{"Out", x.fact()}, {"Indices", {DType::int64, x.shape()}}});
}

Wires write_top_k(Call& call, const ops::TopK& op) {
  const Wire x = call[0];
  const int axis = resolve_axis(op.axis, x.rank());
  if (op.ties == ops::TopK::Ties::as_sort) return write_sort(call, x, axis, op.largest);
  if (op.ties != ops::TopK::Ties::first) {
    const bool sorts = op.ties == ops::TopK::Ties::as_selection;
    return write(call, "top_k_v2", {{"X", x}, {"K", cast(writing::as_list(call[1]), DType::int32)}},
                 {{"k", 1}, {"axis", axis}, {"largest", op.largest}, {"sorted", sorts}},
                 {{"Out", call.result(0).fact()}, {"Indices", call.result(1).fact()}});
  }
  if (call[1].fact().scalar() == 1 && !has_many_axes(x)) {
    const Attributes attributes{{"axis", axis},
                                {"keepdims", true},
                                {"flatten", false},
                                {"dtype", dtype_number(DType::int64)}};
    return {reduce(op.largest ? ops::Reduce::Kind::max : ops::Reduce::Kind::min, x, {axis}, true),
            write(call, op.largest ? "arg_max" : "arg_min", {{"X", x}}, attributes,
                  {{"Out", call.result(1).fact()}})[0]};
  }
  // A second sort puts the indices of each run of equal values in order.
  const Wires sorted = write_sort(call, x, axis, op.largest);
  const Wire length = writing::length_of(x, axis);
  const Wire runs = emit(ops::Accumulate{ops::Accumulate::Kind::sum, axis},
                         {writing::starts_of_runs(sorted[0], axis)});
  const Wire keys = write_sort(call, runs * length + sorted[1], axis, false)[0];
  const auto first = [&](Wire all) { return slice(all, axis, 0, writing::as_list(call[1])); };
  return {first(sorted[0]), binary(BinaryFunction::floor_modulo, first(keys), length)};
}

Wires write_detections(Call& call, const ops::Detections& op) {
  Attributes attributes{{"background_label", op.background},
                        {"score_threshold", op.score_threshold},
                        {"nms_top_k", op.max_candidates},
                        {"keep_top_k", op.max_kept},
                        {"normalized", op.border == 0}};
  if (op.matrix) {
    attributes.insert({{"post_threshold", op.matrix->score_threshold},
                       {"use_gaussian", op.matrix->sharpness.has_value()},
                       {"gaussian_sigma", op.matrix->sharpness.value_or(2)}});
  } else {
    attributes.insert({{"nms_threshold", op.iou_threshold}, {"nms_eta", op.decay}});
  }
  const Wires found =
      write(call, op.matrix ? "matrix_nms" : "multiclass_nms3",
            {{"BBoxes", call[0]}, {"Scores", call[1]}}, attributes,
            {{"Out", call.result(0).fact()},
             {"Index", {DType::int32, {Dim::unknown(), 1}}},
             {op.matrix ? "RoisNum" : "NmsRoisNum", {DType::int32, call.result(2).shape()}}});
  return {found[0], cast(squeeze(found[1], {1}), DType::int64), cast(found[2], DType::int64)};
}

}  // namespace

void add_reduction_ops(Table& table) {
  table.add<ops::Reduce>(write_reduce);
  table.add<ops::Accumulate>(write_accumulate);
  table.add<ops::Softmax>(write_softmax);
  table.add<ops::TopK>(write_top_k);
  table.add<ops::Detections>(write_detections);
  table.add<ops::NonZero>([](Call& call, const ops::NonZero&) {
    return write(call, "where_index", {{"Condition", call[0]}});
  });
}

}  // namespace netlift::paddle_writer
