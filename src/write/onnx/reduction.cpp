// Operators that take in a whole axis: sums, orderings, selections and transforms.
#include <algorithm>
#include <bit>

#include "base/fail.h"
#include "compose/complex.h"
#include "ops/cast.h"
#include "ops/fourier.h"
#include "ops/gather_nd.h"
#include "ops/non_max_suppression.h"
#include "ops/non_zero.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "ops/unique.h"
#include "write/onnx/dialect.h"

namespace netlift::onnx_writer {
namespace {

// ONNX Runtime adds and multiplies integers in float64, and saturates where they should wrap.
// That is exact for sizes, and for a sum of values that came from a narrower dtype.
bool is_exact_in_float64(ops::Reduce::Kind kind, Wire x) {
  if (const auto widened = match<ops::Cast>(x)) {
    x = widened.inputs[0];
    if (kind == ops::Reduce::Kind::sum && size_of(x.dtype()) <= 4) return true;
  }
  const std::optional<std::vector<Dim>>& elements = x.fact().elements;
  return elements && std::ranges::none_of(*elements, &Dim::is_unknown);
}

Wire write_reduce(Call& call, const ops::Reduce& op) {
  using enum ops::Reduce::Kind;
  const Wire x = call[0];
  if (op.axes.empty() || (op.kind == mean && !is_float(x.dtype()))) return {};
  if ((op.kind == sum || op.kind == product) && !is_float(x.dtype())) {
    if (x.dtype() == DType::int32) return writing::computed_in(call, DType::int64)[0];
    if (!is_exact_in_float64(op.kind, x) && x.shape().is_ranked()) return {};
  }
  if (op.kind == mean && x.dtype() == DType::float32 &&
      writing::first_of_last_axes(op.axes, x.shape()) == 2 && x.rank() > 3) {
    const Fact pooled{x.dtype(), join(x.shape().part(0, 2), Axes(op.axes.size(), 1))};
    const Wire y = write(call, "GlobalAveragePool", {x}, {}, {pooled})[0];
    return op.keeps_axes ? y : reshape(y, {sizes_of(y, 0, 2)});
  }
  // ONNX Runtime's mean of nothing is 0, and not NaN.
  if (op.kind == mean && x.shape().is_ranked() && writing::may_reduce_nothing(call)) return {};
  constexpr std::array names{"ReduceSum", "ReduceMean", "ReduceProd", "ReduceMin", "ReduceMax"};
  Axes axes = op.axes;
  // ONNX Runtime overlooks a negative axis of an empty tensor.
  for (std::int64_t& axis : axes)
    axis = x.shape().is_ranked() ? resolve_axis(axis, x.rank()) : axis;
  const Wire y = write_with_axes(call, names.at(static_cast<int>(op.kind)), axes,
                                 op.kind == sum ? 13 : 18, {{"keepdims", op.keeps_axes}});
  // Whether it notices a NaN hangs on where that lies.
  return op.kind == min || op.kind == max ? writing::with_reduced_nans(call, y) : y;
}

Wire write_accumulate(Call& call, const ops::Accumulate& op) {
  if (op.kind != ops::Accumulate::Kind::sum) return {};
  return write(call, "CumSum", {call[0], call[0].constant(Tensor::of<std::int64_t>({}, {op.axis}))},
               {{"exclusive", op.exclusive}, {"reverse", op.backwards}});
}

// Before opset 13 a softmax takes in all the axes from its own on.
Wire write_softmax(Call& call, const ops::Softmax& op) {
  const bool is_last = op.axis == -1 || writing::first_of_last_axes({op.axis}, call[0].shape());
  if (opset(call) < 13 && !is_last) return {};
  // ONNX Runtime's float64 kernel gives finite numbers where a row holds NaN.
  if (op.log && call[0].dtype() == DType::float64) return {};
  return write(call, op.log ? "LogSoftmax" : "Softmax", call.inputs(), {{"axis", op.axis}});
}

Wires write_top_k(Call& call, const ops::TopK& op) {
  const Wire x = call[0];
  if (op.ties != ops::TopK::Ties::first)
    call.note(
        "of equal values ONNX ranks the first highest, where PaddlePaddle leaves their order open");
  if (call[1].fact().scalar() != 1 || !x.shape().is_ranked()) {
    return write(call, "TopK", {x, writing::as_list(call[1])},
                 {{"axis", op.axis}, {"largest", op.largest}}, call.result_facts());
  }
  const Attributes attributes{{"axis", resolve_axis(op.axis, x.rank())}, {"keepdims", 1}};
  return {
      reduce(op.largest ? ops::Reduce::Kind::max : ops::Reduce::Kind::min, x, {op.axis}, true),
      write(call, op.largest ? "ArgMax" : "ArgMin", {x}, attributes, {call.result(1).fact()})[0]};
}

Wire write_non_zero(Call& call, const ops::NonZero& /*op*/) {
  require(call[0].shape() != Shape{}, "it has no places of a scalar");
  const Shape& shape = call.result().shape();
  const Fact by_axis{DType::int64, {shape[1], shape[0]}};
  return transpose(write(call, "NonZero", {cast(call[0], DType::boolean)}, {}, {by_axis})[0],
                   {1, 0});
}

Wires write_unique(Call& call, const ops::Unique& /*op*/) {
  const std::vector<Fact> facts = call.result_facts();
  const Wires found = write(call, "Unique", call.inputs(), {{"sorted", 0}},
                            {facts[0], facts[2], facts[1], facts[2]});
  return {found[0], found[2], found[3]};
}

// ONNX has one set of boxes for all classes, so a class with its own becomes an image.
Wires write_suppress(Call& call, const ops::NonMaxSuppression& /*op*/) {
  using enum ops::NonMaxSuppression::Input;
  if (call[softness] && call[softness].fact().scalar() != 0) return {};
  const bool shares_boxes = call[boxes].shape()[1] == 1;
  const auto limit = [&](int input) { return cast(reshape(call[input], {1}), DType::float32); };
  const Wire all_boxes =
      shares_boxes ? call[boxes] : expand(call[boxes], {sizes_of(call[scores], 0, 2), 1, 1});
  const Wires inputs{merge_axes(all_boxes, 0, 2),
                     shares_boxes ? call[scores] : unsqueeze(merge_axes(call[scores], 0, 2), {1}),
                     writing::as_list(call[most]), limit(overlap_limit), limit(score_limit)};
  Wire places = write(call, "NonMaxSuppression", inputs);
  if (!shares_boxes) {
    const Wire rows = slice(places, 1, 0, 1);
    const Wire classes = size_of(call[scores], 1);
    places = concat(
        {rows / classes, binary(BinaryFunction::floor_modulo, rows, classes), slice(places, 1, 2)},
        1);
  }
  return {places, emit(ops::GatherND{}, {call[scores], places})};
}

// At other sizes than powers of 2, ONNX Runtime's DFT is less exact than a matrix product.
Wire write_transform(Call& call, const ops::ComplexPart& op) {
  const auto transform = match<ops::Fourier>(call[0]);
  if (!transform || opset(call) < 17) return {};
  const auto parts = match<ops::MakeComplex>(transform.inputs[0]);
  const Dim& size = call[0].shape()[transform->axis];
  if (!parts || (size.is_number() && size.number() <= 2048 &&
                 !std::has_single_bit(static_cast<std::uint64_t>(size.number())))) {
    return {};
  }
  // The signal's axis cannot be the first.
  const Axes batch = resolve_axis(transform->axis, call[0].rank()) == 0 ? Axes{0} : Axes{};
  const Wire signal =
      unsqueeze(writing::is_zeros(parts.inputs[1]) ? unsqueeze(parts.inputs[0], {-1})
                                                   : stack(parts.inputs, -1),
                batch);
  const std::int64_t axis = resolve_axis(transform->axis, call[0].rank()) + std::ssize(batch);
  Attributes attributes{{"inverse", transform->is_inverse}};
  Wires inputs{signal};
  if (opset(call) < 20) {
    attributes["axis"] = axis;
  } else {
    inputs.insert(inputs.end(), {Wire(), signal.constant(Tensor::of<std::int64_t>({}, {axis}))});
  }
  const Fact spectrum{DType::float32, signal.shape().with(-1, 2)};
  return squeeze(
      pick(write(call, "DFT", inputs, attributes, {spectrum})[0], -1, op.is_imaginary ? 1 : 0),
      batch);
}

}  // namespace

void add_reduction_ops(Table& table) {
  table.add<ops::Reduce>(write_reduce);
  table.add<ops::Accumulate>(write_accumulate);
  table.add<ops::Softmax>(write_softmax);
  table.add<ops::TopK>(write_top_k);
  table.add<ops::NonZero>(write_non_zero);
  table.add<ops::Unique>(write_unique);
  table.add<ops::NonMaxSuppression>(write_suppress);
  table.add<ops::ComplexPart>(write_transform);
}

}  // namespace netlift::onnx_writer
