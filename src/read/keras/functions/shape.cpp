// Functions that rearrange, repeat or pad a tensor.

#include <algorithm>
#include <map>

#include "base/option.h"
#include "compose/complex.h"
#include "compose/shuffle.h"
#include "read/keras/functions/arguments.h"
#include "read/keras/functions/image_batch.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

FunctionBuilder shape_query(Wire (*measure)(Wire x)) {
  return [=](Arguments& in) {
    return cast(measure(in.x()), in.dtype(in.settings["out_type"], DType::int32));
  };
}

Wire element_count(Wire x) { return reduce(Reduction::product, shape_of(x), {0}); }

Wire rank_of(Wire x) { return as_scalar(x.integers({x.rank()})); }

// Reshaping to the declared sizes checks them, and makes them known.
KerasTensors ensure_shape(Arguments& in) {
  const Wire x = in.x();
  const std::vector<Json> declared = in.settings["shape"].items();
  require(std::ssize(declared) == x.rank(), "its input has the shape ", x.shape());
  std::vector<Size> sizes(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    sizes[axis] = declared[axis] ? Size(declared[axis].integer()) : size_of(x, axis);
  }
  const Wire y = reshape(x, sizes);
  return x.shape() == y.shape() ? y
                                : with_check(y, equal(shape_of(x), shape_of(y)),
                                             "its input does not have the shape that it ensures");
}

Wire conjugate_if_asked(Arguments& in, Wire x) {
  return in.settings.flag("conjugate") ? conjugate(x) : x;
}

KerasTensors transpose_function(Arguments& in) {
  const Wire x = conjugate_if_asked(in, in.x());
  const Json given = in.get(1, "perm axes");
  Axes order = in.axes(given, x);
  if (!given) std::ranges::reverse(order);
  return transpose(x, order);
}

Wire swap_axes(Wire x, std::int64_t one, std::int64_t other) {
  Axes order = axis_range(0, x.rank());
  std::swap(order[resolve_axis(one, x.rank())], order[resolve_axis(other, x.rank())]);
  return transpose(x, order);
}

KerasTensors move_axes(Arguments& in) {
  const Wire x = in.x();
  const Axes from = in.integers(in.settings["source"]);
  const Axes to = in.integers(in.settings["destination"]);
  require(from.size() == to.size(), "the axes ", from, " and ", to, " do not pair up");
  Axes order(x.rank(), -1);
  for (std::size_t index = 0; index < from.size(); ++index) {
    order[resolve_axis(to[index], x.rank())] = resolve_axis(from[index], x.rank());
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto free = std::ranges::find(order, -1);
    if (std::ranges::count(order, axis) == 0 && free != order.end()) *free = axis;
  }
  return transpose(x, order);
}

// Without axes, the result's rank would depend on whether a free size is 1, but a graph's ranks are
// fixed. So free sizes are kept, and a run fails if one is 1.
KerasTensors squeeze_function(Arguments& in) {
  Wire x = in.x();
  const Json given = in.get(1, "axis squeeze_dims");
  if (given && !in.integers(given).empty()) return squeeze(x, in.integers(given));
  Axes axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == 1) axes.push_back(axis);
    if (x.shape()[axis].is_number()) continue;
    x = with_check(x, ~equal(size_of(x, axis), 1),
                   text("without an axis it also drops a free size that is 1; fix the sizes with ",
                        option("shapes")));
  }
  return squeeze(x, axes);
}

KerasTensors tile_function(Arguments& in) {
  return tile(in.x(), size_list(in.x(), in.sizes(in.get(1, "multiples repeats"))));
}

KerasTensors repeat(Arguments& in) {
  const Json given = in.get(2, "axis");
  const Wire x = given ? in.x() : flatten(in.x());
  const std::int64_t axis = in.integer(given, 0);
  const Wire counts = size_list(x, in.sizes(in.get(1, "repeats")));
  if (const std::optional<Sizes> known = counts.fact().integers(); known && known->size() == 1) {
    return repeat_each(x, axis, known->front());
  }
  const Wire each = expand(counts, {size_of(x, axis)});
  const Wire ends = cumulative_sum(each, 0);
  const Wire total = counts.shape()[0] == 1 ? counts * size_of(x, axis) : sum(each, {0});
  return take(x, search_sorted(ends, arange(total), true), axis);
}

KerasTensors padded(Arguments& in) {
  using enum ops::Pad::Mode;
  const auto mode = in.choice<ops::Pad::Mode>(
      "mode", {{"constant", constant}, {"reflect", reflect}, {"symmetric", symmetric}});
  const Wire x = in.x();
  const Json given = in.is_keras() ? in.settings["pad_width"] : in.get(1, "paddings");
  // Keras takes a lone number for both ends, and a lone pair for every axis.
  Wire amounts = size_list(x, in.sizes(given));
  if (amounts.shape()[0] != 1) amounts = reshape(amounts, {-1, given.at(0).size() == 1 ? 1 : 2});
  const Json fill = in.get(in.is_keras() ? 1 : 2, "constant_values");
  return emit(ops::Pad{mode},
              {x, expand(amounts, {x.rank(), 2}), fill ? in.tensor(fill, x.dtype()) : Wire()});
}

KerasTensors roll_function(Arguments& in) {
  const Json given_axes = in.get(2, "axis");
  const Wire x = given_axes ? in.x() : flatten(in.x());
  const Sizes shifts = in.integers(in.get(1, "shift"));
  Axes axes = given_axes ? in.integers(given_axes) : Axes{0};
  require(shifts.size() == axes.size() || std::min(shifts.size(), axes.size()) == 1, "the shifts ",
          shifts, " do not suit the axes ", axes);
  if (axes.size() == 1) axes = Axes(shifts.size(), axes[0]);
  return reshape(roll(x, axes, expand(x.integers(shifts), {std::ssize(axes)})), {shape_of(in.x())});
}

// `tf.image.rot90` always rotates the two axes before the channels.
KerasTensors rot90(Arguments& in) {
  Wire x = in.x();
  const Axes axes = in.is_keras() ? in.integers(in.settings["axes"]) : Axes{-3, -2};
  require(axes.size() == 2, "it turns in a plane, but has the axes ", axes);
  std::int64_t turns = in.integer(in.settings["k"], 1) & 3;
  if (turns == 2 && x.shape()[axes[0]] != x.shape()[axes[1]] && in.is_keras_before({3, 16}) &&
      in.call.dialect().runs_on("tensorflow")) {
    not_supported("before 3.16, Keras scrambles what is not square in a half turn");
  }
  for (; turns > 0; --turns) {
    x = swap_axes(reverse(x, axes[1]), axes[0], axes[1]);
  }
  return x;
}

// The names of the axes on one side of a pattern such as "b (h w) c -> b h w c", in their groups.
std::vector<std::vector<std::string>> axis_groups(std::string_view side) {
  std::vector<std::vector<std::string>> groups;
  bool is_open = false;
  while (!side.empty()) {
    const std::size_t length = std::min(side.find_first_of(" ()"), side.size());
    if (side[0] == '(' || (length > 0 && !is_open)) groups.emplace_back();
    if (length > 0) groups.back().emplace_back(side.substr(0, length));
    is_open = side[0] == '(' || (is_open && side[0] != ')');
    side.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return groups;
}

// einops-style rearrangement: splits the groups on the pattern's left, transposes, and merges the
// groups on its right.
KerasTensors rearrange(Arguments& in) {
  const Wire x = in.x();
  const std::string& pattern = in.get(1, "pattern").string();
  const std::size_t arrow = pattern.find("->");
  require(arrow != std::string::npos, "the pattern has no arrow");
  const auto from = axis_groups(std::string_view(pattern).substr(0, arrow));
  require(std::ssize(from) == x.rank(), "the pattern does not suit the shape ", x.shape());

  std::map<std::string, std::int64_t> axis_named;
  std::vector<Size> parts;
  for (int axis = 0; axis < x.rank(); ++axis) {
    Wire rest = size_of(x, axis);
    for (const std::string& name : from[axis]) {
      if (in.settings[name]) rest = rest / static_cast<double>(in.settings.count(name));
    }
    for (const std::string& name : from[axis]) {
      axis_named[name] = std::ssize(parts);
      parts.push_back(in.settings[name] ? Size(in.settings.count(name)) : rest);
    }
  }
  Axes order;
  std::vector<Size> merged;
  for (const auto& group : axis_groups(std::string_view(pattern).substr(arrow + 2))) {
    Wire size = x.integers({1});
    for (const std::string& name : group) {
      require(axis_named.contains(name), "the axis \"", name, "\" is only on the right");
      order.push_back(axis_named[name]);
      size = size * size_list(x, {parts[order.back()]});
    }
    merged.emplace_back(size);
  }
  return reshape(transpose(reshape(x, parts), order), merged);
}

FunctionBuilder block_rearrangement(Wire (*rearrange)(Wire, std::int64_t, BlockOrder)) {
  return [=](Arguments& in) {
    const ImageBatch batch(in, in.x());
    return batch.restored(
        rearrange(batch.images, in.settings.count("block_size"), BlockOrder::channel_last));
  };
}

FunctionBuilder batch_rearrangement(Wire (*rearrange)(Wire, const Axes&, Wire)) {
  return [=](Arguments& in) {
    const Wire x = in.x();
    const Axes blocks = in.integers(in.get(1, "block_shape"));
    require(std::ssize(blocks) < x.rank() &&
                std::ranges::all_of(blocks, [](std::int64_t block) { return block > 0; }),
            "the blocks ", blocks, " do not suit the shape ", x.shape());
    return rearrange(x, blocks, in.tensor(in.get(2, "paddings crops"), DType::int64));
  };
}

FunctionBuilder flip_along(std::int64_t axis) {
  return [=](Arguments& in) { return reverse(in.x(), axis); };
}

}  // namespace

FunctionEntries shape_functions() {
  return {
      {"tf.shape op.Shape", shape_query(shape_of)},
      {"Size tf.size op.Size", shape_query(element_count)},
      {"Ndim tf.rank op.Rank", shape_query(rank_of)},
      {"tf.ensure_shape", ensure_shape},
      {"Reshape tf.reshape op.Reshape",
       [](Arguments& in) { return reshape(in.x(), in.sizes(in.get(1, "shape newshape"))); }},
      {"Ravel", [](Arguments& in) { return flatten(in.x()); }},
      {"tf.keras.backend.batch_flatten",
       [](Arguments& in) { return merge_axes(in.x(), 1, in.x().rank()); }},
      {"ExpandDims tf.expand_dims op.ExpandDims",
       [](Arguments& in) { return unsqueeze(in.x(), in.integers(in.get(1, "axis dim"))); }},
      {"Squeeze tf.squeeze op.Squeeze", squeeze_function},
      {"Transpose tf.transpose op.Transpose", transpose_function},
      {"tf.matrix_transpose",
       [](Arguments& in) { return matrix_transpose(conjugate_if_asked(in, in.x())); }},
      {"tf.adjoint", [](Arguments& in) { return matrix_transpose(conjugate(in.x())); }},
      {"tf.image.transpose", [](Arguments& in) { return swap_axes(in.x(), -3, -2); }},
      {"Swapaxes",
       [](Arguments& in) {
         return swap_axes(in.x(), in.integer(in.settings["axis1"]),
                          in.integer(in.settings["axis2"]));
       }},
      {"Moveaxis", move_axes},
      {"Rearrange", rearrange},
      {"DepthToSpace tf.depth_to_space op.DepthToSpace", block_rearrangement(depth_to_space)},
      {"SpaceToDepth tf.space_to_depth op.SpaceToDepth", block_rearrangement(space_to_depth)},
      {"tf.space_to_batch_nd op.SpaceToBatchND", batch_rearrangement(space_to_batch)},
      {"tf.batch_to_space_nd op.BatchToSpaceND", batch_rearrangement(batch_to_space)},
      {"BroadcastTo tf.broadcast_to op.BroadcastTo",
       [](Arguments& in) { return expand(in.x(), in.sizes(in.get(1, "shape"))); }},
      {"Tile tf.tile op.Tile", tile_function},
      {"Repeat tf.repeat", repeat},
      {"Pad tf.pad op.Pad op.PadV2 op.MirrorPad", padded},
      {"Flip tf.reverse op.ReverseV2",
       [](Arguments& in) { return flip(in.x(), in.axes(in.get(1, "axis"), in.x())); }},
      {"Flipud", flip_along(0)},
      {"Fliplr", flip_along(1)},
      {"tf.image.flip_up_down", flip_along(-3)},
      {"tf.image.flip_left_right", flip_along(-2)},
      {"Roll tf.roll op.Roll", roll_function},
      {"Rot90 tf.image.rot90", rot90},
  };
}

}  // namespace netlift::keras::functions
