#include <algorithm>

#include "compose/split.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

Wire identity_op(OpReader& op) {
  op.variables("Output");
  op.ignore("dst_place_type");
  return op.any_rank_input();
}

template <DType dtype>
Wire shape(OpReader& op) {
  return cast(shape_of(op.any_rank_input("Input X")), dtype);
}

Wire numel(OpReader& op) { return reduce(Reduction::product, shape<DType::int64>(op), {0}); }

Wire reshape_op(OpReader& op) {
  return reshape_copying_zeros(op.any_rank_input(), op.required_sizes("ShapeTensor Shape shape"));
}

Wire flatten(OpReader& op) {
  const Wire x = op.input();
  if (op.has("axis")) return as_matrix(x, op.integer("axis"));
  const std::int64_t first = op.integer("start_axis", 1);
  const std::int64_t last = op.integer("stop_axis", 1);
  if (x.rank() == 0) return unsqueeze(x, {0});
  return merge_axes(x, resolve_axis(first, x.rank()), resolve_axis(last, x.rank()) + 1);
}

// Paddle drops an axis only if its size is 1. If that size is free, the result's rank is unknown.
Wire squeeze_op(OpReader& op) {
  const Wire x = op.input();
  Axes axes = op.known_integers("axes axis");
  if (x.rank() == 0) return x;
  axes = axes.empty() ? axis_range(0, x.rank()) : resolved_axes(axes, x.rank());
  Axes ones;
  std::vector<Size> sizes;
  bool is_known = true;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Wire size = size_of(x, axis);
    if (std::ranges::count(axes, axis) == 0 || !may_equal(x.shape()[axis], 1)) {
      sizes.emplace_back(size);
    } else if (x.shape()[axis] == 1) {
      ones.push_back(axis);
    } else {
      sizes.emplace_back(slice(size, 0, 0, int64(not_equal(size, 1))));
      is_known = false;
    }
  }
  return is_known ? squeeze(x, ones) : reshape(x, sizes);
}

// The axes are inserted one by one, so each is numbered in the result of the insertions before it.
Wire unsqueeze_op(OpReader& op) {
  Wire x = op.input();
  for (const std::int64_t axis : op.known_integers("AxesTensor AxesTensorList axes axis")) {
    x = unsqueeze(x, {axis});
  }
  return x;
}

Wire transpose_op(OpReader& op) {
  op.ignore("data_format");
  return transpose(op.any_rank_input(), op.integers("axis perm"));
}

std::vector<Wire> parts_of(OpReader& op) {
  std::vector<Wire> parts = op.inputs();
  require(!parts.empty(), "there is no input");
  return parts;
}

Wire split_op(OpReader& op) {
  const Wire x = op.input();
  const std::int64_t axis = op.known_integer("AxisTensor axis", 0);
  const std::int64_t count = op.integer("num", 0);
  const Wire lengths = op.sizes("SectionsTensorList sections");
  if (count > 0 || !lengths) {
    op.set_output("Out", split_evenly(x, axis, count));
  } else if (const auto known = lengths.fact().integers()) {
    op.set_output("Out", split(x, axis, *known));
  } else {
    op.set_output("Out", split(x, axis, lengths, op.result_count("Out")));
  }
  return {};
}

Wire unstack(OpReader& op) {
  op.ignore("num");
  const std::int64_t axis = op.integer("axis", 0);
  std::vector<Wire> parts = split_evenly(op.input(), axis, op.result_count("Y Out"));
  for (Wire& part : parts) part = squeeze(part, {axis});
  op.set_output("Y Out", parts);
  return {};
}

// A size of -1 leaves the axis as it is, as 1 does in broadcasting.
Wire expand_to(OpReader& op) {
  const Wire sizes = op.required_sizes("Shape expand_shapes_tensor shape");
  const Wire x = op.input();
  const std::vector<Dim> dims = sizes.fact().dims();
  std::vector<Size> resolved;
  for (std::int64_t axis = 0; axis < std::ssize(dims); ++axis) {
    const Wire size = pick(sizes, 0, axis);
    resolved.emplace_back(dims[axis].is_never_negative() ? size : abs(size));
  }
  return expand(x, resolved);
}

Wire tile_op(OpReader& op) {
  const Wire counts = op.required_sizes(
      "RepeatTimes repeat_times_tensor ExpandTimes expand_times_tensor expand_times repeat_times");
  return tile(op.input(), counts);
}

Wire expand_as(OpReader& op) {
  const Wire other = op.optional_input("Y");
  const Wire target = op.sizes("target_shape");
  require(other || target, "the shape to expand to is missing");
  return expand(op.input(), {other ? shape_of(other) : target});
}

}  // namespace

OpFamily shape_ops() {
  return {
      {"assign assign_out share_data memcpy", identity_op, "X Output"},
      {"shape", shape<DType::int32>, "Input"},
      {"shape64", shape<DType::int64>, "Input"},
      {"is_empty", [](OpReader& op) { return equal(numel(op), 0); }},
      {"size numel", numel, "Input"},
      {"reshape reshape2", reshape_op, "X shape"},
      {"flatten flatten2 flatten_contiguous_range", flatten},
      {"squeeze squeeze2", squeeze_op, "X axis"},
      {"unsqueeze unsqueeze2", unsqueeze_op, "X axis"},
      {"transpose transpose2", transpose_op},
      {"concat",
       [](OpReader& op) { return concat(parts_of(op), op.known_integer("AxisTensor axis", 0)); },
       "X axis"},
      {"stack", [](OpReader& op) { return stack(parts_of(op), op.integer("axis", 0)); }, "X", "Y"},
      {"split", split_op, "X sections axis"},
      {"split_with_num", split_op, "X axis"},
      {"unstack unbind", unstack, "X", "Y Out"},
      {"expand", [](OpReader& op) { return op.is_from_json() ? expand_to(op) : tile_op(op); },
       "X shape"},
      {"expand_v2", expand_to},
      {"expand_as expand_as_v2", expand_as, "X Y"},
      {"broadcast_tensors",
       [](OpReader& op) {
         op.set_output("Out", broadcast_together(op.inputs()));
         return Wire();
       }},
      {"tile", tile_op, "X repeat_times"},
  };
}

}  // namespace netlift::paddle
