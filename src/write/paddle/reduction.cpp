// Operators that read a whole axis: reductions, sorting and selection.
#include "ops/detections.h"
#include "ops/non_zero.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "write/paddle/dialect.h"

namespace netlift::write::paddle {
namespace {

Wire write_reduce(NodeWriter& node, const ops::Reduce& op) {
  using enum ops::Reduce::Kind;
  Wire x = node[0];
  if (op.axes.empty() || (op.kind == mean && !is_float(x.dtype()))) return {};
  // Paddle would return a sum of int32 as int64.
  if (op.kind == sum && x.dtype() == DType::int32) return computed_in(node, DType::int64)[0];
  const Axes axes = resolved_axes(op.axes, x.rank());
  const bool takes_extreme = op.kind == min || op.kind == max;
  for (const std::int64_t axis : takes_extreme || op.kind == product ? axes : Axes{}) {
    // Paddle fails on a minimum, maximum or product of no elements, so the identity is appended.
    if (may_be_zero(x.shape()[axis]))
      x = with_extra_slice(x, static_cast<int>(axis), empty_reduction(node));
  }
  constexpr std::array names{"reduce_sum", "reduce_mean", "reduce_prod", "reduce_min",
                             "reduce_max"};
  Attributes attributes{
      {"dim", axes}, {"keep_dim", op.keeps_axes}, {"reduce_all", std::ssize(axes) == x.rank()}};
  if (op.kind == sum) attributes.insert({{"in_dtype", -1}, {"out_dtype", -1}});
  const Wire y = write_op(node, names.at(static_cast<int>(op.kind)), {{"X", x}}, attributes);
  return takes_extreme ? with_reduced_nans(node, y) : y;
}

Wire write_accumulate(NodeWriter& node, const ops::Accumulate& op) {
  if (op.kind != ops::Accumulate::Kind::sum) return {};
  if (node[0].dtype() == DType::int32) return computed_in(node, DType::int64)[0];
  return write_op(node, "cumsum", {{"X", node[0]}},
                  {{"axis", op.axis},
                   {"exclusive", op.exclusive},
                   {"reverse", op.backwards},
                   {"flatten", false}});
}

// Paddle's softmax clips differences from the maximum at -64, which is visible in a logarithm and
// in float64, so those are decomposed. A row whose maximum is not finite should be all NaN, which
// neither Paddle's kernel nor oneDNN's gives, so zero times that maximum is added.
Wire write_softmax(NodeWriter& node, const ops::Softmax& op) {
  if (op.log || node[0].dtype() == DType::float64 || has_too_many_axes(node[0])) return {};
  const Wire y = write_op(node, "softmax", {{"X", node[0]}}, {{"axis", op.axis}});
  return y + reduce(Reduction::max, node[0], {op.axis}, true) * 0;
}

// The values in order along an axis, and their indices. Equal ones come in any order.
Wires write_sort(NodeWriter& node, Wire x, int axis, bool descends) {
  return write_op(node, "argsort", {{"X", x}}, {{"axis", axis}, {"descending", descends}},
                  {{"Out", x.fact()}, {"Indices", {DType::int64, x.shape()}}});
}

Wires write_top_k(NodeWriter& node, const ops::TopK& op) {
  const Wire x = node[0];
  const int axis = resolve_axis(op.axis, x.rank());
  if (op.ties == ops::TopK::Ties::as_sort) return write_sort(node, x, axis, op.largest);
  if (op.ties != ops::TopK::Ties::first) {
    const bool sorts = op.ties == ops::TopK::Ties::as_selection;
    return write_op(node, "top_k_v2", {{"X", x}, {"K", int32(as_list(node[1]))}},
                    {{"k", 1}, {"axis", axis}, {"largest", op.largest}, {"sorted", sorts}},
                    {{"Out", node.result(0).fact()}, {"Indices", node.result(1).fact()}});
  }
  if (node[1].fact().scalar() == 1 && !has_too_many_axes(x)) {
    const Attributes attributes{{"axis", axis},
                                {"keepdims", true},
                                {"flatten", false},
                                {"dtype", dtype_number(DType::int64)}};
    return {reduce(op.largest ? Reduction::max : Reduction::min, x, {axis}, true),
            write_op(node, op.largest ? "arg_max" : "arg_min", {{"X", x}}, attributes,
                     {{"Out", node.result(1).fact()}})[0]};
  }
  // A second sort puts the indices of each run of equal values in order.
  const Wires sorted = write_sort(node, x, axis, op.largest);
  const Wire length = length_of(x, axis);
  const Wire runs = cumulative_sum(starts_of_runs(sorted[0], axis), axis);
  const Wire keys = write_sort(node, runs * length + sorted[1], axis, false)[0];
  const auto first = [&](Wire all) { return slice(all, axis, 0, as_list(node[1])); };
  return {first(sorted[0]), first(keys) % length};
}

Wires write_detections(NodeWriter& node, const ops::Detections& op) {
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
      write_op(node, op.matrix ? "matrix_nms" : "multiclass_nms3",
               {{"BBoxes", node[0]}, {"Scores", node[1]}}, attributes,
               {{"Out", node.result(0).fact()},
                {"Index", {DType::int32, {Dim::unknown(), 1}}},
                {op.matrix ? "RoisNum" : "NmsRoisNum", {DType::int32, node.result(2).shape()}}});
  return {found[0], int64(squeeze(found[1], {1})), int64(found[2])};
}

}  // namespace

void add_reduction_ops(TranslationTable& table) {
  table.add_each(write_reduce, write_accumulate, write_softmax, write_top_k, write_detections);
  table.add<ops::NonZero>([](NodeWriter& node, const ops::NonZero&) {
    return write_op(node, "where_index", {{"Condition", node[0]}});
  });
}

}  // namespace netlift::write::paddle
