// Operators that read a whole axis: reductions, sorting, selection and Fourier transforms.
#include <algorithm>
#include <bit>

#include "base/fail.h"
#include "compose/complex.h"
#include "ops/cast.h"
#include "ops/fourier.h"
#include "ops/non_max_suppression.h"
#include "ops/non_zero.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "ops/unique.h"
#include "write/onnx/dialect.h"

namespace netlift::write::onnx {
namespace {

// ONNX Runtime sums and multiplies integers in float64, and saturates where they should wrap. This
// is true if the result is exact all the same: for tensor sizes, and for a sum of values that were
// cast from a narrower dtype.
bool is_exact_in_float64(Reduction kind, Wire x) {
  if (const auto widened = match<ops::Cast>(x)) {
    x = widened.inputs[0];
    if (kind == Reduction::sum && size_of(x.dtype()) <= 4) return true;
  }
  const std::optional<std::vector<Dim>>& elements = x.fact().elements;
  return elements && std::ranges::none_of(*elements, &Dim::is_unknown);
}

Wire write_reduce(NodeWriter& node, const ops::Reduce& op) {
  using enum ops::Reduce::Kind;
  const Wire x = node[0];
  if (op.axes.empty() || (op.kind == mean && !is_float(x.dtype()))) return {};
  if ((op.kind == sum || op.kind == product) && !is_float(x.dtype())) {
    if (x.dtype() == DType::int32) return computed_in(node, DType::int64)[0];
    if (!is_exact_in_float64(op.kind, x) && x.shape().is_ranked()) return {};
  }
  if (op.kind == mean && x.dtype() == DType::float32 &&
      first_of_last_axes(op.axes, x.shape()) == 2 && x.rank() > 3) {
    const Fact pooled{x.dtype(), join(x.shape().part(0, 2), Axes(op.axes.size(), 1))};
    const Wire y = write_op(node, "GlobalAveragePool", {x}, {}, {pooled})[0];
    return op.keeps_axes ? y : reshape(y, {sizes_of(y, 0, 2)});
  }
  // ONNX Runtime's mean of no elements is 0, and should be NaN.
  if (op.kind == mean && x.shape().is_ranked() && may_reduce_empty_axis(node)) return {};
  constexpr std::array names{"ReduceSum", "ReduceMean", "ReduceProd", "ReduceMin", "ReduceMax"};

  // ONNX Runtime ignores a negative axis when the tensor is empty.
  const Axes axes = x.shape().is_ranked() ? resolved_axes(op.axes, x.rank()) : op.axes;
  const Wire y = write_with_axes(node, names.at(static_cast<int>(op.kind)), axes,
                                 op.kind == sum ? 13 : 18, {{"keepdims", op.keeps_axes}});
  // Whether ONNX Runtime's minimum and maximum propagate a NaN depends on where it lies.
  return op.kind == min || op.kind == max ? with_reduced_nans(node, y) : y;
}

Wire write_accumulate(NodeWriter& node, const ops::Accumulate& op) {
  if (op.kind != ops::Accumulate::Kind::sum) return {};
  return write_op(node, "CumSum",
                  {node[0], node[0].constant(Tensor::of<std::int64_t>({}, {op.axis}))},
                  {{"exclusive", op.exclusive}, {"reverse", op.backwards}});
}

// Before opset 13, Softmax normalises over its axis and all later ones together.
Wire write_softmax(NodeWriter& node, const ops::Softmax& op) {
  const bool is_last = op.axis == -1 || first_of_last_axes({op.axis}, node[0].shape());
  if (opset(node) < 13 && !is_last) return {};
  // ONNX Runtime's float64 kernel gives finite numbers where a row holds NaN.
  if (op.log && node[0].dtype() == DType::float64) return {};
  return write_op(node, op.log ? "LogSoftmax" : "Softmax", node.inputs(), {{"axis", op.axis}});
}

Wires write_top_k(NodeWriter& node, const ops::TopK& op) {
  const Wire x = node[0];
  if (op.ties != ops::TopK::Ties::first)
    node.note(
        "of equal values ONNX ranks the first highest, where PaddlePaddle leaves their order open");
  if (node[1].fact().scalar() != 1 || !x.shape().is_ranked()) {
    return write_op(node, "TopK", {x, as_list(node[1])},
                    {{"axis", op.axis}, {"largest", op.largest}}, node.result_facts());
  }
  const Attributes attributes{{"axis", resolve_axis(op.axis, x.rank())}, {"keepdims", 1}};
  return {reduce(op.largest ? Reduction::max : Reduction::min, x, {op.axis}, true),
          write_op(node, op.largest ? "ArgMax" : "ArgMin", {x}, attributes,
                   {node.result(1).fact()})[0]};
}

Wire write_non_zero(NodeWriter& node, const ops::NonZero& /*op*/) {
  require(node[0].shape() != Shape{}, "it has no places of a scalar");
  const Shape& shape = node.result().shape();
  const Fact by_axis{DType::int64, {shape[1], shape[0]}};
  return transpose(write_op(node, "NonZero", {to_bool(node[0])}, {}, {by_axis})[0], {1, 0});
}

Wires write_unique(NodeWriter& node, const ops::Unique& /*op*/) {
  const std::vector<Fact> facts = node.result_facts();
  const Wires found = write_op(node, "Unique", node.inputs(), {{"sorted", 0}},
                               {facts[0], facts[2], facts[1], facts[2]});
  return {found[0], found[2], found[3]};
}

// ONNX's classes share one set of boxes. If each class has its own, the classes are treated as
// separate images.
Wires write_suppress(NodeWriter& node, const ops::NonMaxSuppression& /*op*/) {
  using enum ops::NonMaxSuppression::Input;
  if (node[softness] && node[softness].fact().scalar() != 0) return {};
  const bool shares_boxes = node[boxes].shape()[1] == 1;
  const auto limit = [&](int input) { return cast(reshape(node[input], {1}), DType::float32); };
  const Wire all_boxes =
      shares_boxes ? node[boxes] : expand(node[boxes], {sizes_of(node[scores], 0, 2), 1, 1});
  const Wires inputs{merge_axes(all_boxes, 0, 2),
                     shares_boxes ? node[scores] : unsqueeze(merge_axes(node[scores], 0, 2), {1}),
                     as_list(node[most]), limit(overlap_limit), limit(score_limit)};
  Wire places = write_op(node, "NonMaxSuppression", inputs);
  if (!shares_boxes) {
    const Wire rows = slice(places, 1, 0, 1);
    const Wire classes = size_of(node[scores], 1);
    places = concat({rows / classes, rows % classes, slice(places, 1, 2)}, 1);
  }
  return {places, gather_nd(node[scores], places)};
}

// Short transforms whose size is no power of 2 are left to the decomposition: there ONNX Runtime's
// DFT is less accurate than a matrix product.
Wire write_fourier(NodeWriter& node, const ops::ComplexPart& op) {
  const auto transform = match<ops::Fourier>(node[0]);
  if (!transform || opset(node) < 17) return {};
  const auto parts = match<ops::MakeComplex>(transform.inputs[0]);
  const Dim& size = node[0].shape()[transform->axis];
  if (!parts || (size.is_number() && size.number() <= 2048 &&
                 !std::has_single_bit(static_cast<std::uint64_t>(size.number())))) {
    return {};
  }
  // DFT needs a batch axis before the signal's axis.
  const Axes batch = resolve_axis(transform->axis, node[0].rank()) == 0 ? Axes{0} : Axes{};
  const Wire signal = unsqueeze(
      is_zeros(parts.inputs[1]) ? unsqueeze(parts.inputs[0], {-1}) : stack(parts.inputs, -1),
      batch);
  const std::int64_t axis = resolve_axis(transform->axis, node[0].rank()) + std::ssize(batch);
  Attributes attributes{{"inverse", transform->is_inverse}};
  Wires inputs{signal};
  if (opset(node) < 20) {
    attributes["axis"] = axis;
  } else {
    inputs.insert(inputs.end(), {Wire(), signal.constant(Tensor::of<std::int64_t>({}, {axis}))});
  }
  const Fact spectrum{DType::float32, signal.shape().with(-1, 2)};
  return squeeze(
      pick(write_op(node, "DFT", inputs, attributes, {spectrum})[0], -1, op.is_imaginary ? 1 : 0),
      batch);
}

}  // namespace

void add_reduction_ops(TranslationTable& table) {
  table.add_each(write_reduce, write_accumulate, write_softmax, write_top_k, write_non_zero,
                 write_unique, write_suppress, write_fourier);
}

}  // namespace netlift::write::onnx
