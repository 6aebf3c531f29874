#include <algorithm>

#include "ops/gather.h"
#include "read/onnx/ops/common.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

// ONNX Runtime takes the largest integer as "to the end" in either direction.
Wire open_ended(Wire ends, const Axes& steps) {
  const Wire wide = cast(ends, DType::int64);
  const Wire is_open = both(compare(Relation::greater_equal, wide, wide.scalar(INT32_MAX)),
                            compare(Relation::less, wide.integers(steps), wide.scalar(0)));
  return select(is_open, wide.integers({ops::Slice::before_first}), wide);
}

Wire read_slice(Call& node) {
  const Wire x = node[0];
  if (x.shape().is_ranked()) node.promise({{x.dtype(), Shape::unknown(x.rank())}});
  Wire begins = node.integers_operand("starts", 1, 10);
  Wire ends = node.integers_operand("ends", 2, 10);
  require(begins && ends, "the starts or the ends are missing");
  const Wire axes = node.integers_operand("axes", 3, 10);
  if (!axes && !begins.shape().is_fixed() && !node.optional(4)) {
    // However many axes the bounds are for, the others are taken whole.
    const auto completed = [&](Wire bounds, std::int64_t rest) {
      return reshape(
          slice(size_list(x, {bounds, x.integers(Axes(x.rank(), rest))}), 0, 0, x.rank()),
          {x.rank()});
    };
    begins = completed(begins, 0);
    ends = completed(ends, ops::Slice::past_last);
  }
  ops::Slice op{axes ? known_integers(axes)
                     : axis_range(0, static_cast<int>(known(begins.shape().size())))};
  if (node.opset() >= 10 && node.optional(4)) op.steps = known_integers(node[4]);
  if (std::ranges::all_of(op.steps, [](std::int64_t step) { return step > 0; }))
    return emit(op, {x, begins, ends});
  // Going backwards from before the start takes the first element, where Python takes none.
  if (!is_at_least(begins, -1)) {
    std::vector<Size> sizes;
    for (const std::int64_t axis : op.axes) sizes.emplace_back(size_of(x, axis));
    begins = maximum(cast(begins, DType::int64), -size_list(x, sizes));
  }
  return emit(op, {x, begins, open_ended(ends, op.steps)});
}

Wire read_reverse_sequence(Call& node) {
  const Wire x = node[0];
  const std::int64_t time_axis = node.integer("time_axis", 0);
  const Wire lengths = along(node[1], node.integer("batch_axis", 1), x.rank());
  const Wire time = along(count_up_to(size_of(x, time_axis)), time_axis, x.rank());
  const Wire sources = select(compare(Relation::less, time, lengths), lengths - 1 - time, time);
  return emit(ops::GatherElements{time_axis}, {x, spread_like(sources, x)});
}

// Each place of the cache takes the update that is due there, if one is.
Wire read_tensor_scatter(Call& node) {
  const Wire cache = node[0];
  const Wire updates = node[1];
  const std::int64_t axis = node.integer("axis", -2);
  Wire sources = along(count_up_to(size_of(cache, axis)), axis, cache.rank());
  if (node.optional(2)) sources = sources - along(node[2], 0, cache.rank());
  if (node.choice<bool>("mode", {{"linear", false}, {"circular", true}})) {
    sources = binary(BinaryFunction::floor_modulo, sources, size_of(cache, axis));
  }
  const Wire inside = minimum(maximum(sources, sources.scalar(0)), size_of(updates, axis) - 1);
  return select(compare(Relation::equal, inside, sources),
                emit(ops::GatherElements{axis}, {updates, spread_like(inside, cache)}), cache);
}

}  // namespace

Family indexing_ops() {
  return {
      {"Gather",
       [](Call& node) {
         return emit(ops::Gather{node.integer("axis", 0)}, {node[0], node[1]});
       }},
      {"GatherElements",
       [](Call& node) {
         return emit(ops::GatherElements{node.integer("axis", 0)}, {node[0], node[1]});
       }},
      {"ReverseSequence", read_reverse_sequence},
      {"Slice", read_slice},
      {"TensorScatter", read_tensor_scatter},
  };
}

}  // namespace netlift::onnx
