#include <algorithm>

#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/gather_nd.h"
#include "ops/range.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"
#include "write/onnx/dialect.h"

namespace netlift::write::onnx {
namespace {

Wire as_indices(Wire x) { return x.dtype() == DType::int32 ? x : int64(x); }

Wire write_reshape(NodeWriter& node, const ops::Reshape& op) {
  const Wire x = node[0];
  if (const std::optional<Axes> sizes = constant_sizes(x.shape(), node.result().shape())) {
    const bool flattens = sizes->size() == 2 && x.shape().is_ranked() && x.rank() > 2 &&
                          x.shape()[0] == node.result().shape()[0];
    return flattens ? write_op(node, "Flatten", {x})
                    : write_op(node, "Reshape", {x, x.integers(*sizes)});
  }
  const std::optional<Axes> known = node[1].fact().integers();
  const bool means_zero = !op.zero_copies && (!known || std::ranges::count(*known, 0) > 0);
  if (means_zero && known) require_opset(node, 14, "a reshape to a size of 0");
  return write_op(node, "Reshape", {x, as_list(node[1])},
                  means_zero && opset(node) >= 14 ? Attributes{{"allowzero", 1}} : Attributes{});
}

// A squeeze of the axis that an ArgMax or ArgMin has just kept is fused into that op.
Wire write_squeeze(NodeWriter& node, const ops::Squeeze& op) {
  auto [before, inputs] = node.producer(node[0]);
  const bool picks = before.type == "ArgMax" || before.type == "ArgMin";
  if (picks && op.axes.size() == 1 && before.attributes.at("keepdims") == Attribute(1) &&
      before.attributes.at("axis") == Attribute(resolve_axis(op.axes[0], node[0].rank()))) {
    before.attributes["keepdims"] = 0;
    return write_op(node, before.type, inputs, before.attributes);
  }
  return write_with_axes(node, "Squeeze", op.axes, 13);
}

// The ends of a slice, corrected so that a backward slice that is empty in Python is empty in ONNX
// too. ONNX clamps a start that lies before the axis to the first element, and ONNX Runtime takes
// the largest integers as an end to mean "down to the front".
Wire slice_ends(const NodeWriter& node, const ops::Slice& op) {
  const Wire all = as_list(node[2]);
  if (op.steps.empty() || std::ranges::min(op.steps) > 0) return all;
  Wires ends;
  for (std::int64_t index = 0; index < std::ssize(op.axes); ++index) {
    Wire& end = ends.emplace_back(slice(all, 0, index, index + 1));
    if (op.steps[index] > 0) continue;
    end = minimum(end, INT32_MAX - 1);
    const Wire start = entry(node[1], index);
    if (start.fact().scalar() >= -1) continue;
    end = masked_fill(end, start < -size_of(node[0], op.axes[index]), 0);
  }
  return concat(ends, 0);
}

Wire write_slice(NodeWriter& node, const ops::Slice& op) {
  const Wire x = node[0];

  return write_op(node, "Slice",
                  {x, as_list(node[1]), slice_ends(node, op), x.integers(op.axes),
                   are_all_ones(op.steps) ? Wire() : x.integers(op.steps)});
}

Wire write_gather(NodeWriter& node, const ops::Gather& op) {
  if (op.batch_axes == 0)
    return write_op(node, "Gather", {node.weight(node[0]), as_indices(node[1])},
                    {{"axis", op.axis}});
  if (opset(node) < 12 || resolve_axis(op.axis, node[0].rank()) != op.batch_axes) return {};
  return write_op(node, "GatherND", {node[0], unsqueeze(int64(node[1]), {-1})},
                  {{"batch_dims", op.batch_axes}});
}

Wire write_scatter(NodeWriter& node, const ops::ScatterND& op) {
  using enum ops::ScatterND::Update;
  const Wires inputs{node[0], int64(node[1]), node[2]};
  if (op.update == replace) return write_op(node, "ScatterND", inputs);
  require_opset(node, op.update <= multiply ? 16 : 18, "this kind of scatter");
  constexpr std::array names{"none", "add", "mul", "min", "max"};
  return write_op(node, "ScatterND", inputs,
                  {{"reduction", names.at(static_cast<int>(op.update))}});
}

Wire write_pad(NodeWriter& node, const ops::Pad& op) {
  using enum ops::Pad::Mode;
  if (op.mode == symmetric || (op.mode == wrap && opset(node) < 19)) return {};
  if (op.mode != constant && !padding_fits_axes(node)) return {};
  const Wire amounts = as_list(transpose(reshape(node[1], {-1, 2}), {1, 0}));
  if (op.mode == constant) {
    const bool fills = node[2] && !is_zeros(node[2]);
    return write_op(node, "Pad", {node[0], amounts, fills ? as_scalar(node[2]) : Wire()});
  }
  return write_op(node, "Pad", {node[0], amounts},
                  {{"mode", op.mode == reflect ? "reflect"
                            : op.mode == edge  ? "edge"
                                               : "wrap"}});
}

Wire write_concat(NodeWriter& node, const ops::Concat& op) {
  const Wire merged = bidirectional(node, op.axis);
  return merged ? merged : write_op(node, "Concat", node.inputs(), {{"axis", op.axis}});
}

}  // namespace

void add_movement_ops(TranslationTable& table) {
  table.add_each(write_reshape, write_squeeze, write_slice, write_gather, write_scatter, write_pad,
                 write_concat);
  table.add<ops::Unsqueeze>([](NodeWriter& node, const ops::Unsqueeze& op) {
    return write_with_axes(node, "Unsqueeze", op.axes, 13);
  });
  table.add<ops::Transpose>([](NodeWriter& node, const ops::Transpose& op) {
    return write_op(node, "Transpose", node.inputs(), {{"perm", op.order}});
  });
  table.add<ops::GatherElements>([](NodeWriter& node, const ops::GatherElements& op) {
    return write_op(node, "GatherElements", {node[0], as_indices(node[1])}, {{"axis", op.axis}});
  });
  table.add<ops::GatherND>([](NodeWriter& node, const ops::GatherND&) {
    return write_op(node, "GatherND", {node[0], int64(node[1])});
  });
  table.add<ops::Expand>([](NodeWriter& node, const ops::Expand&) {
    return write_op(node, "Expand", {node[0], as_list(node[1])});
  });
  table.add<ops::Tile>([](NodeWriter& node, const ops::Tile&) {
    return write_op(node, "Tile", {node[0], as_list(node[1])});
  });
  table.add<ops::ShapeOf>(
      [](NodeWriter& node, const ops::ShapeOf&) { return write_op(node, "Shape", node.inputs()); });
  table.add<ops::Range>([](NodeWriter& node, const ops::Range&) {
    return write_op(node, "Range", {as_scalar(node[0]), as_scalar(node[1]), as_scalar(node[2])});
  });
}

}  // namespace netlift::write::onnx
