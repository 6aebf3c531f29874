// Functions that join tensors, or split one into several.

#include <algorithm>

#include "compose/split.h"
#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

// Keras promotes the parts only if their dtypes differ.
std::vector<Wire> in_one_dtype(Arguments& in, const std::vector<Json>& parts) {
  const auto differs = [&](Json part) { return in.dtype_of(part) != in.dtype_of(parts[0]); };
  if (std::ranges::any_of(parts, differs)) return in.promoted(parts, ScalarPromotion::weak);
  std::vector<Wire> tensors(parts.size());
  std::ranges::transform(parts, tensors.begin(), [&](Json part) { return in.tensor(part); });
  return tensors;
}

KerasTensors concatenate(Arguments& in) {
  std::vector<Json> parts = in.list();
  Json axis = in.settings["axis"];
  if (in.library == Library::graph_node) {
    axis = parts.back();
    parts.pop_back();
  }
  require(bool(axis), "it needs an axis");
  return concat(in_one_dtype(in, parts), in.integer(axis));
}

KerasTensors append(Arguments& in) {
  const auto [a, b] = in.pair(ScalarPromotion::strong);
  const Json axis = in.settings["axis"];
  return axis ? concat({a, b}, axis.integer()) : concat({flatten(a), flatten(b)}, 0);
}

// `new_axes[r]` lists the axes of size 1 that a part of rank r gains before the parts are joined.
FunctionBuilder join_along(std::int64_t axis, const std::vector<Axes>& new_axes = {}) {
  return [=](Arguments& in) {
    std::vector<Wire> parts = in_one_dtype(in, in.list());
    for (Wire& part : parts) {
      if (part.rank() < std::ssize(new_axes)) part = unsqueeze(part, new_axes[part.rank()]);
    }
    return concat(parts, std::min<std::int64_t>(axis, parts[0].rank() - 1));
  };
}

KerasTensors stack_function(Arguments& in) {
  return stack(in_one_dtype(in, in.list()), in.settings.integer("axis", 0));
}

KerasTensors meshgrid_function(Arguments& in) {
  std::vector<Wire> grids;
  for (const Json vector : in.rest(0)) grids.push_back(in.tensor(vector));
  const bool swaps = in.choice<bool>("indexing", {{"xy", true}, {"ij", false}}) && grids.size() > 1;
  if (swaps) std::swap(grids[0], grids[1]);
  grids = meshgrid(grids);
  if (swaps) std::swap(grids[0], grids[1]);
  return grids;
}

KerasTensors parts_between(Wire x, std::int64_t axis, const Sizes& cuts) {
  KerasTensors parts;
  for (std::size_t index = 0; index <= cuts.size(); ++index) {
    parts.emplace_back(slice(x, axis, index == 0 ? 0 : cuts[index - 1],
                             index == cuts.size() ? ops::Slice::past_last : cuts[index]));
  }
  return parts;
}

// Where the size does not divide, the first parts are longer by one.
KerasTensors nearly_equal_parts(Wire x, std::int64_t axis, std::int64_t count) {
  require(count > 0, "it cannot split into no parts");
  const Wire size = size_of(x, axis);
  KerasTensors parts;
  Wire begin = x.integers({0});
  for (std::int64_t index = 0; index < count; ++index) {
    const Wire end = begin + (size + double(count - 1 - index)) / double(count);
    parts.emplace_back(slice(x, axis, std::exchange(begin, end), end));
  }
  return parts;
}

// A list gives the positions of the cuts in Keras, and the sizes of the parts in TensorFlow.
KerasTensors split_along(Arguments& in, std::int64_t axis) {
  const Json parts = in.get(1, "num_or_size_splits indices_or_sections");
  if (parts.is_integer()) return split_evenly(in.x(), axis, in.count(parts));
  return in.is_keras() ? parts_between(in.x(), axis, in.integers(parts))
                       : KerasTensors(split(in.x(), axis, in.integers(parts)));
}

KerasTensors split_function(Arguments& in) {
  in.settings.ignore("num num_split");
  return split_along(in, in.integer(in.get(2, "axis"), 0));
}

KerasTensors split_node(Arguments& in) {
  return split_evenly(in.tensor(in.get(1)), in.integer(in.get(0)),
                      in.count(in.settings["num_split"]));
}

KerasTensors array_split(Arguments& in) {
  return nearly_equal_parts(in.x(), in.settings.integer("axis", 0),
                            in.count(in.settings["indices_or_sections"]));
}

KerasTensors unstack(Arguments& in) {
  const Wire x = in.x();
  const std::int64_t axis = in.settings.integer("axis", 0);
  const Json given = in.settings["num"];
  KerasTensors parts = split_evenly(x, axis, given ? in.count(given) : x.shape()[axis].number());
  for (KerasTensor& part : parts) part.value = squeeze(part.value, {axis});
  return parts;
}

}  // namespace

FunctionEntries joining_functions() {
  return {
      {"Concatenate tf.concat op.ConcatV2", concatenate},
      {"Append", append},
      {"Stack tf.stack op.Pack", stack_function},
      // Unlike NumPy's, Keras's vstack joins vectors end to end.
      {"Vstack", join_along(0)},
      {"Hstack", join_along(1)},
      {"Dstack", join_along(2, {{0, 1, 2}, {0, 2}, {2}})},
      {"ColumnStack", join_along(1, {{0, 1}, {1}})},
      {"Meshgrid", meshgrid_function},
      {"Split tf.split op.SplitV", split_function},
      {"op.Split", split_node},
      {"Vsplit", [](Arguments& in) { return split_along(in, 0); }},
      {"Hsplit", [](Arguments& in) { return split_along(in, in.x().rank() == 1 ? 0 : 1); }},
      {"Dsplit", [](Arguments& in) { return split_along(in, 2); }},
      {"ArraySplit", array_split},
      {"Unstack tf.unstack op.Unpack", unstack},
  };
}

}  // namespace netlift::keras::functions
