#include <cmath>

#include "compose/gather.h"
#include "compose/unique.h"
#include "ops/non_max_suppression.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

Wire read_non_zero(NodeContext& node) {
  node.declare_outputs({{DType::int64, Shape::unknown(2)}});
  // NumPy and ONNX Runtime take a scalar as a list of one.
  const Wire x = node[0].rank() == 0 ? unsqueeze(node[0], {0}) : node[0];
  return transpose(nonzero(x), {1, 0});
}

Wire read_compress(NodeContext& node) {
  const Wire x = node.has("axis") ? node[0] : Operand(reshape(node[0], {-1}));
  const std::int64_t axis = node.integer("axis", 0);
  const Wire chosen = slice(node[1], 0, 0, size_of(x, axis));
  return take(x, squeeze(nonzero(chosen), {1}), axis);
}

Operands read_unique(NodeContext& node) {
  const Wire x = node.has("axis") ? node[0] : Operand(reshape(node[0], {-1}));
  const Fact numbers{DType::int64, Shape::unknown(1)};
  node.declare_outputs({{x.dtype(), Shape::unranked()}, numbers, numbers, numbers});
  const std::int64_t axis = node.integer("axis", 0);
  node.declared_outputs[0].shape = x.shape().with(axis, Dim::unknown());
  // Defers the node until the size of each slice is known.
  known_sizes(x.shape().with(axis, 1));
  const UniqueSlices found = unique_slices(x, axis, node.flag("sorted", true));
  return {found.values, found.first_indices, found.inverse, found.counts};
}

Wire read_suppression(NodeContext& node) {
  node.declare_outputs({{DType::int64, {Dim::unknown(), 3}}});
  Wire boxes = node[0];
  if (node.flag("center_point_box")) {
    const Wire centres = slice(boxes, 2, 0, 2);
    const Wire halves = slice(boxes, 2, 2) / 2;
    boxes = concat({centres - halves, centres + halves}, 2);
  }
  const auto limit = [&](int input, Wire otherwise) -> Wire {
    return node.optional(input) ? node[input] : Operand(otherwise);
  };
  return emit(ops::NonMaxSuppression{},
              {unsqueeze(boxes, {1}), node[1], limit(2, node.index(0)), limit(3, boxes.scalar(0)),
               limit(4, boxes.scalar(-HUGE_VAL))});
}

}  // namespace

Family selection_ops() {
  return {
      {"Compress", read_compress},
      {"NonMaxSuppression", read_suppression},
      {"NonZero", read_non_zero},
      {"Unique", read_unique},
  };
}

}  // namespace netlift::onnx
