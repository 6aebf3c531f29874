#include <algorithm>

#include "compose/sequences.h"
#include "ops/gather.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

// ONNX Runtime reads an end of INT32_MAX or more as "to the end", even with a negative step, where
// the standard gives an empty slice.
Wire open_ended(Wire ends, const Axes& steps) {
  const Wire wide = int64(ends);
  const Wire is_open = (wide >= INT32_MAX) & (wide.integers(steps) < wide.scalar(0));
  return select(is_open, wide.integers({ops::Slice::before_first}), wide);
}

Wire read_slice(NodeContext& node) {
  const Wire x = node[0];
  if (x.shape().is_ranked()) node.declare_outputs({{x.dtype(), Shape::unknown(x.rank())}});
  Wire begins = node.attribute_or_input("starts", 1, 10);
  Wire ends = node.attribute_or_input("ends", 2, 10);
  require(begins && ends, "the starts or the ends are missing");
  const Wire axes = node.attribute_or_input("axes", 3, 10);
  if (!axes && !begins.shape().is_fixed() && !node.optional(4)) {
    // The number of bounds is not known yet, so they are extended to every axis with bounds that
    // take all of it.
    const auto for_all_axes = [&](Wire bounds, std::int64_t rest) {
      return reshape(
          slice(size_list(x, {bounds, x.integers(Axes(x.rank(), rest))}), 0, 0, x.rank()),
          {x.rank()});
    };
    begins = for_all_axes(begins, 0);
    ends = for_all_axes(ends, ops::Slice::past_last);
  }
  ops::Slice op{axes ? known_integers(axes)
                     : axis_range(0, static_cast<int>(known_size(begins.shape().size())))};
  if (node.opset() >= 10 && node.optional(4)) op.steps = known_integers(node[4]);
  if (std::ranges::all_of(op.steps, [](std::int64_t step) { return step > 0; }))
    return emit(op, {x, begins, ends});
  // With a negative step, ONNX clamps a start that lies before the first element to that element.
  // ops::Slice follows Python, and would take nothing.
  if (!is_at_least(begins, -1)) {
    std::vector<Size> sizes;
    for (const std::int64_t axis : op.axes) sizes.emplace_back(size_of(x, axis));
    begins = maximum(int64(begins), -size_list(x, sizes));
  }
  return emit(op, {x, begins, open_ended(ends, op.steps)});
}

template <class Gather>
Wire read_gather(NodeContext& node) {
  return emit(Gather{node.integer("axis", 0)}, {node[0], node[1]});
}

Wire read_reverse_sequence(NodeContext& node) {
  return reverse_sequences(node[0], node[1], node.integer("time_axis", 0),
                           node.integer("batch_axis", 1));
}

// TensorScatter writes updates into a key/value cache. It is computed as a gather: each position of
// the cache takes the update that lands on it, if there is one.
Wire read_tensor_scatter(NodeContext& node) {
  const Wire cache = node[0];
  const Wire updates = node[1];
  const std::int64_t axis = node.integer("axis", -2);
  Wire sources = along(arange(size_of(cache, axis)), axis, cache.rank());
  if (node.optional(2)) sources = sources - along(node[2], 0, cache.rank());
  if (node.choice<bool>("mode", {{"linear", false}, {"circular", true}}))
    sources = sources % size_of(cache, axis);
  const Wire inside = minimum(maximum(sources, 0), size_of(updates, axis) - 1);
  return select(equal(inside, sources),
                emit(ops::GatherElements{axis}, {updates, broadcast_like(inside, cache)}), cache);
}

}  // namespace

Family indexing_ops() {
  return {
      {"Gather", read_gather<ops::Gather>},
      {"GatherElements", read_gather<ops::GatherElements>},
      {"ReverseSequence", read_reverse_sequence},
      {"Slice", read_slice},
      {"TensorScatter", read_tensor_scatter},
  };
}

}  // namespace netlift::onnx
