#include <algorithm>

#include "base/fail.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/gather_nd.h"
#include "ops/range.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"
#include "write/onnx/dialect.h"

namespace netlift::onnx_writer {
namespace {

using writing::as_list;

Wire as_indices(Wire x) { return x.dtype() == DType::int32 ? x : cast(x, DType::int64); }

Wire write_reshape(Call& call, const ops::Reshape& op) {
  const Wire x = call[0];
  if (const std::optional<Axes> sizes = writing::constant_sizes(x.shape(), call.result().shape())) {
    const bool flattens = sizes->size() == 2 && x.shape().is_ranked() && x.rank() > 2 &&
                          x.shape()[0] == call.result().shape()[0];
    return flattens ? write(call, "Flatten", {x}) : write(call, "Reshape", {x, x.integers(*sizes)});
  }
  const std::optional<Axes> known = call[1].fact().integers();
  const bool means_zero = !op.zero_copies && (!known || std::ranges::count(*known, 0) > 0);
  require(opset(call) >= 14 || !means_zero || !known, "a reshape to a size of 0 needs --opset 14");
  return write(call, "Reshape", {x, as_list(call[1])},
               means_zero && opset(call) >= 14 ? Attributes{{"allowzero", 1}} : Attributes{});
}

Wire write_squeeze(Call& call, const ops::Squeeze& op) {
  auto [before, inputs] = call.step_behind(call[0]);
  const bool picks = before.type == "ArgMax" || before.type == "ArgMin";
  if (picks && op.axes.size() == 1 && before.attributes.at("keepdims") == writing::Attribute(1) &&
      before.attributes.at("axis") ==
          writing::Attribute(resolve_axis(op.axes[0], call[0].rank()))) {
    before.attributes["keepdims"] = 0;
    return write(call, before.type, inputs, before.attributes);
  }
  return write_with_axes(call, "Squeeze", op.axes, 13);
}

// Going backwards, ONNX moves a start that lies before its axis onto the first element, and ONNX
// Runtime takes the largest integers to mean "to the front". In Python such slices are empty.
Wire slice_ends(const Call& call, const ops::Slice& op) {
  const Wire all = as_list(call[2]);
  if (op.steps.empty() || std::ranges::min(op.steps) > 0) return all;
  Wires ends;
  for (std::int64_t index = 0; index < std::ssize(op.axes); ++index) {
    Wire& end = ends.emplace_back(slice(all, 0, index, index + 1));
    if (op.steps[index] > 0) continue;
    end = binary(BinaryFunction::minimum, end, end.scalar(INT32_MAX - 1));
    const Wire start = slice(as_list(call[1]), 0, index, index + 1);
    if (start.fact().scalar() >= -1) continue;
    end = select(writing::is_below(start, -size_of(call[0], op.axes[index])), end.scalar(0), end);
  }
  return concat(ends, 0);
}

Wire write_slice(Call& call, const ops::Slice& op) {
  const Wire x = call[0];
  const bool has_steps = std::ranges::count(op.steps, 1) != std::ssize(op.steps);
  return write(call, "Slice",
               {x, as_list(call[1]), slice_ends(call, op), x.integers(op.axes),
                has_steps ? x.integers(op.steps) : Wire()});
}

Wire write_gather(Call& call, const ops::Gather& op) {
  if (op.batch_axes == 0)
    return write(call, "Gather", {call.weight(call[0]), as_indices(call[1])}, {{"axis", op.axis}});
  if (opset(call) < 12 || resolve_axis(op.axis, call[0].rank()) != op.batch_axes) return {};
  return write(call, "GatherND", {call[0], unsqueeze(cast(call[1], DType::int64), {-1})},
               {{"batch_dims", op.batch_axes}});
}

Wire write_scatter(Call& call, const ops::ScatterND& op) {
  using enum ops::ScatterND::Update;
  const Wires inputs{call[0], cast(call[1], DType::int64), call[2]};
  if (op.update == replace) return write(call, "ScatterND", inputs);
  const int since = op.update <= multiply ? 16 : 18;
  require(opset(call) >= since, "this kind of scatter needs --opset ", since);
  constexpr std::array names{"none", "add", "mul", "min", "max"};
  return write(call, "ScatterND", inputs, {{"reduction", names.at(static_cast<int>(op.update))}});
}

Wire write_pad(Call& call, const ops::Pad& op) {
  using enum ops::Pad::Mode;
  if (op.mode == symmetric || (op.mode == wrap && opset(call) < 19)) return {};
  if (op.mode != constant && !writing::repeats_within_reach(call)) return {};
  const Wire amounts = as_list(transpose(reshape(call[1], {-1, 2}), {1, 0}));
  if (op.mode == constant) {
    const bool fills = call[2] && !writing::is_zeros(call[2]);
    return write(call, "Pad", {call[0], amounts, fills ? writing::as_scalar(call[2]) : Wire()});
  }
  return write(call, "Pad", {call[0], amounts},
               {{"mode", op.mode == reflect ? "reflect"
                         : op.mode == edge  ? "edge"
                                            : "wrap"}});
}

Wire write_concat(Call& call, const ops::Concat& op) {
  const Wire merged = bidirectional(call, op.axis);
  return merged ? merged : write(call, "Concat", call.inputs(), {{"axis", op.axis}});
}

}  // namespace

void add_movement_ops(Table& table) {
  table.add<ops::Reshape>(write_reshape);
  table.add<ops::Squeeze>(write_squeeze);
  table.add<ops::Slice>(write_slice);
  table.add<ops::Gather>(write_gather);
  table.add<ops::ScatterND>(write_scatter);
  table.add<ops::Pad>(write_pad);
  table.add<ops::Concat>(write_concat);
  table.add<ops::Unsqueeze>([](Call& call, const ops::Unsqueeze& op) {
    return write_with_axes(call, "Unsqueeze", op.axes, 13);
  });
  table.add<ops::Transpose>([](Call& call, const ops::Transpose& op) {
    return write(call, "Transpose", call.inputs(), {{"perm", op.order}});
  });
  table.add<ops::GatherElements>([](Call& call, const ops::GatherElements& op) {
    return write(call, "GatherElements", {call[0], as_indices(call[1])}, {{"axis", op.axis}});
  });
  table.add<ops::GatherND>([](Call& call, const ops::GatherND&) {
    return write(call, "GatherND", {call[0], cast(call[1], DType::int64)});
  });
  table.add<ops::Expand>([](Call& call, const ops::Expand&) {
    return write(call, "Expand", {call[0], as_list(call[1])});
  });
  table.add<ops::Tile>([](Call& call, const ops::Tile&) {
    return write(call, "Tile", {call[0], as_list(call[1])});
  });
  table.add<ops::ShapeOf>(
      [](Call& call, const ops::ShapeOf&) { return write(call, "Shape", call.inputs()); });
  table.add<ops::Range>([](Call& call, const ops::Range&) {
    using writing::as_scalar;
    return write(call, "Range", {as_scalar(call[0]), as_scalar(call[1]), as_scalar(call[2])});
  });
}

}  // namespace netlift::onnx_writer
