#include <algorithm>

#include "compose/scatter_elements.h"
#include "read/paddle/ops/table.h"

// Ops that write to a part of a tensor.
namespace netlift::paddle {
namespace {

using Update = ops::ScatterND::Update;

Wire scatter_rows(OpReader& op) {
  const Wire x = op.input();
  const Wire given = op.input("Ids");
  const Wire ids = reshape(given, {-1});
  Wire rows = op.input("Updates");
  if (given.rank() == 0 && rows.rank() < x.rank()) rows = unsqueeze(rows, {0});
  rows = slice(rows, 0, 0, size_of(ids, 0));
  if (op.flag("overwrite", true)) return put_slices(x, 0, ids, rows);
  return put_slices(put_slices(x, 0, ids, broadcast_like(x.scalar(0), rows)), 0, ids, rows,
                    Update::add);
}

Wire scatter_nd_add(OpReader& op) {
  return emit(ops::ScatterND{Update::add, true},
              {op.input(), op.input("Index"), op.input("Updates")});
}

Wire index_add(OpReader& op) {
  return put_slices(op.input(), op.integer("axis", 0), op.input("Index"), op.input("AddValue"),
                    Update::add);
}

Update update_named(const std::string& name) {
  if (name == "add" || name == "mean") return Update::add;
  if (name == "mul" || name == "multiply") return Update::multiply;
  if (name == "amin") return Update::min;
  if (name == "amax") return Update::max;
  require(name == "assign", "the reduction \"", name, "\" is not supported");
  return Update::replace;
}

Wire put_along_axis(OpReader& op) {
  const Wire x = op.input("Input");
  const Wire indices = op.input("Index");
  Wire values = op.input("Value");
  for (int axis = 0; axis < values.rank(); ++axis)
    values = slice(values, axis, 0, size_of(indices, axis));
  const std::int64_t axis = op.integer("Axis axis");
  const std::string reduction = op.string("Reduce reduce", "assign");
  const Update update = update_named(reduction);
  const bool includes_self = op.flag("Include_self include_self", true);
  const auto reduced = [&](Wire base, Wire terms) {
    if (!includes_self && update != Update::replace) {
      // A minimum or maximum can start from any one of its terms.
      const bool is_extreme = update == Update::min || update == Update::max;
      const Wire neutral = broadcast_like(base.scalar(update == Update::add ? 0 : 1), terms);
      base = scatter_elements(base, indices, is_extreme ? terms : neutral, axis);
    }
    return scatter_elements(base, indices, terms, axis, update);
  };
  if (reduction != "mean") return reduced(x, values);
  const Wire counts = reduced(broadcast_like(x.scalar(1), x), broadcast_like(x.scalar(1), values));
  return reduced(x, values) / counts;
}

// `value` broadcast to the shape of `block`. The reshape drops any extra leading axes of size 1.
Wire fitted_to(Wire value, Wire block) {
  return reshape(expand(value, {shape_of(block)}), {shape_of(block)});
}

Wire index_put(OpReader& op) {
  const Wire x = op.input();
  const Wire value = op.input("Value");
  const std::vector<Wire> indices = op.inputs("Indices");
  const bool adds = op.flag("accumulate");
  require(!indices.empty(), "there is no index");
  // One value for all that a mask selects needs no list of positions.
  const int rest = x.rank() - indices[0].rank();
  if (indices.size() == 1 && indices[0].dtype() == DType::boolean && rest >= 0 &&
      (value.rank() <= rest || value.shape().size() == 1)) {
    const Wire one = value.rank() <= rest ? value : reshape(value, {});
    const Wire mask = reshape(indices[0], {sizes_of(x, 0, indices[0].rank())});
    return select(unsqueeze(mask, axis_range(mask.rank(), x.rank())), adds ? x + one : one, x);
  }
  std::vector<Wire> columns;
  for (const Wire index : indices) {
    if (index.dtype() != DType::boolean) {
      columns.push_back(int64(index));
      continue;
    }
    const Wire found = nonzero(index);
    for (int axis = 0; axis < index.rank(); ++axis) columns.push_back(pick(found, 1, axis));
  }
  const Wire places = stack(broadcast_together(columns), -1);
  const Wire block = emit(ops::GatherND{true}, {x, places});
  return emit(ops::ScatterND{adds ? Update::add : Update::replace, true},
              {x, places, fitted_to(value, block)});
}

Wire masked_fill(OpReader& op) {
  const Wire x = op.any_rank_input();
  return select(op.any_rank_input("Mask"), cast(op.any_rank_input("Value"), x.dtype()), x);
}

// begin:end:step along one axis.
struct Cut {
  std::int64_t axis;
  Wire begin;
  Wire end;
  std::int64_t step;
};

// x[cuts] = value. It slices x down to the block one axis at a time, and then goes back up, joining
// the new block to what lay before and after it on each axis.
Wire overwritten(Wire x, const std::vector<Cut>& cuts, Wire value) {
  std::vector<Wire> levels{x};
  for (const auto& [axis, begin, end, step] : cuts)
    levels.push_back(slice(levels.back(), axis, begin, end, step));
  Wire result = fitted_to(value, levels.back());
  for (std::size_t index = cuts.size(); index-- > 0;) {
    const auto& [axis, begin, end, step] = cuts[index];
    const Wire around = levels[index];
    if (step != 1) {
      const Wire positions = slice(arange(size_of(around, axis)), 0, begin, end, step);
      result = put_slices(around, axis, positions, result);
      continue;
    }
    const Wire before = slice(around, axis, 0, begin);
    const Wire after = slice(around, axis, size_of(before, axis) + size_of(result, axis));
    result = reshape(concat({before, result, after}, axis), {shape_of(around)});
  }
  return result;
}

// In `x[1, None, 2:] = value`, the value broadcasts against a block that lacks the `dropped` axes
// and has the `added` ones. This gives the value x's own `rank` axes instead.
Wire with_block_axes(Wire value, int rank, const Axes& dropped, const Axes& added) {
  std::vector<bool> is_new;
  auto next_added = added.begin();
  for (int axis = 0; axis <= rank; ++axis) {
    for (; next_added != added.end() && (*next_added <= axis || axis == rank); ++next_added)
      is_new.push_back(true);
    if (axis < rank && std::ranges::count(dropped, axis) == 0) is_new.push_back(false);
  }
  const int seen = static_cast<int>(is_new.size());
  value = value.rank() > seen ? squeeze(value, axis_range(0, value.rank() - seen))
                              : unsqueeze(value, axis_range(0, seen - value.rank()));
  Axes new_axes;
  for (int axis = 0; axis < seen; ++axis) {
    if (is_new[axis]) new_axes.push_back(axis);
  }
  return unsqueeze(squeeze(value, new_axes), dropped);
}

Wire set_value(OpReader& op) {
  const Wire x = op.input("Input");
  const Axes axes = op.integers("axes");
  const Axes dropped = op.integers("decrease_axes");
  const Integers steps = op.known_integers("StepsTensorList steps", Integers(axes.size(), 1));
  require(steps.size() == axes.size(), "the steps ", steps, " do not suit the axes ", axes);
  const Wire listed = x.constant(op.listed_values());
  const Wire shape = op.sizes("shape");
  op.ignore("dtype");
  Wire value = op.optional_input("ValueTensor");
  if (!value) value = shape ? reshape(listed, {shape}) : listed;
  const auto [starts, ends] = slice_bounds(op, x, {axes, steps}, dropped);
  std::vector<Cut> cuts;
  cuts.reserve(axes.size());
  for (std::int64_t index = 0; index < std::ssize(axes); ++index)
    cuts.push_back({axes[index], pick(starts, 0, index), pick(ends, 0, index), steps[index]});
  return overwritten(
      x, cuts,
      with_block_axes(cast(value, x.dtype()), x.rank(), dropped, op.integers("none_axes")));
}

}  // namespace

OpFamily scatter_ops() {
  return {
      {"scatter", scatter_rows, "X Ids Updates"},
      {"scatter_nd_add", scatter_nd_add, "X Index Updates"},
      {"index_add", index_add, "X Index AddValue"},
      {"put_along_axis", put_along_axis, "Input Index Value", "Result"},
      {"index_put", index_put, "X Indices Value"},
      {"masked_fill", masked_fill, "X Mask Value"},
      {"set_value", set_value, "Input starts ends steps"},
      {"set_value_with_tensor", set_value, "Input ValueTensor starts ends steps"},
  };
}

}  // namespace netlift::paddle
