#include "ops/indexing.h"

#include <algorithm>

#include "formats/keras/functions/arguments.h"
#include "ops/gather.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

using Library = Arguments::Library;

constexpr std::int64_t most_parts = 4096;

std::optional<Size> bound_of(Arguments& in, Json bound) {
  if (!bound) return std::nullopt;
  const std::vector<Size> sizes = in.sizes(bound);
  require(sizes.size() == 1, "a slice's bound is ", bound);
  return sizes[0];
}

Subscript subscript_of(Arguments& in, Json item) {
  if (const Flow* flow = in.call.tensor(item); flow != nullptr && flow->value.rank() == 0) {
    return Pick{flow->value};
  }
  if (!item) return NewAxis{};
  if (item.is_integer()) return Pick{item.integer()};
  if (item["class_name"].is("__ellipsis__")) return Ellipsis{};
  const Json span = item["class_name"].is("__slice__") ? item["config"] : item;
  if (!span["start"].exists()) not_supported("indexing with an array is not supported");
  return Span{bound_of(in, span["start"]), bound_of(in, span["stop"]), in.integer(span["step"], 1)};
}

Flows get_item(Arguments& in) {
  const Json key = in.get(1, {"slice_spec", "key"});
  const bool is_tuple = key.is_list() && in.call.tensor(key) == nullptr;
  std::vector<Subscript> subscripts;
  for (const Json item : is_tuple ? key.items() : std::vector{key}) {
    subscripts.push_back(subscript_of(in, item));
  }
  return index(in.x(), subscripts);
}

Flows strided_slice(Arguments& in) {
  const Wire x = in.x();
  const Wire begins = size_list(x, in.sizes(in.get(1, {"begin"})));
  const Wire ends = size_list(x, in.sizes(in.get(2, {"end"})));
  const std::int64_t count = begins.shape()[0].number();
  const Json given_steps = in.get(3, {"strides"});
  const Sizes steps = given_steps ? in.integers(given_steps) : Sizes(count, 1);
  require(count < 32 && std::ssize(steps) == count, "it has ", count, " bounds and the steps ",
          steps);
  in.settings.ignore(
      {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"});
  std::vector<Subscript> subscripts;
  for (int at = 0; at < count; ++at) {
    const auto has = [&](const char* mask) {
      return (in.settings.integer(mask, 0) >> at & 1) != 0;
    };
    const auto size = [&](Wire list) -> Size {
      const Dim known = list.fact().dims()[at];
      return known.is_number() ? Size(known.number()) : pick(list, 0, at);
    };
    Span span{.step = steps[at]};
    if (!has("begin_mask")) span.begin = size(begins);
    if (!has("end_mask")) span.end = size(ends);
    subscripts.push_back(has("ellipsis_mask")      ? Subscript(Ellipsis{})
                         : has("new_axis_mask")    ? Subscript(NewAxis{})
                         : has("shrink_axis_mask") ? Subscript(Pick{size(begins)})
                                                   : span);
  }
  return index(x, subscripts);
}

// A size of -1 takes all that is left.
Flows slice_function(Arguments& in) {
  Wire x = in.x();
  const Wire begins = size_list(x, in.sizes(in.get(1, {"begin", "start_indices"})));
  const Wire sizes = size_list(x, in.sizes(in.get(2, {"size", "shape"})));
  const std::vector<Dim> known = sizes.fact().dims();
  for (int axis = 0; axis < std::ssize(known); ++axis) {
    const Wire begin = pick(begins, 0, axis);
    require(known[axis].is_number() || known[axis].is_never_negative(), "a size is not known");
    x = known[axis] == -1 ? slice(x, axis, begin)
                          : slice(x, axis, begin, begin + pick(sizes, 0, axis));
  }
  return x;
}

Flows parts_between(Wire x, std::int64_t axis, const Sizes& cuts) {
  Flows parts;
  for (std::size_t index = 0; index <= cuts.size(); ++index) {
    parts.emplace_back(slice(x, axis, index == 0 ? 0 : cuts[index - 1],
                             index == cuts.size() ? ops::Slice::past_last : cuts[index]));
  }
  return parts;
}

Flows equal_parts(Wire x, std::int64_t axis, std::int64_t count) {
  const Dim size = x.shape()[axis];
  require(count > 0 && count <= most_parts && (!size.is_number() || size.number() % count == 0),
          "cannot split a size of ", size, " into ", count, " parts");
  const Wire length = size_of(x, axis) / double(count);
  Flows parts;
  for (std::int64_t index = 0; index < count; ++index) {
    parts.emplace_back(slice(x, axis, length * double(index), length * double(index + 1)));
  }
  return parts;
}

// One size may be -1, for the rest; the cuts after it count from the end.
Flows parts_of_sizes(Wire x, std::int64_t axis, const Sizes& sizes) {
  require(std::ranges::count_if(sizes, [](std::int64_t size) { return size < 0; }) <= 1,
          "only one of the sizes ", sizes, " may be negative");
  std::int64_t total = 0;
  for (const std::int64_t size : sizes) total = checked_add(total, std::max<std::int64_t>(size, 0));
  Sizes cuts;
  std::int64_t at = 0;
  for (std::size_t index = 0; index + 1 < sizes.size(); ++index) {
    at += sizes[index] < 0 ? -total : sizes[index];
    cuts.push_back(at);
  }
  return parts_between(x, axis, cuts);
}

Flows split(Arguments& in) {
  if (in.library == Library::graph_node) {
    return equal_parts(in.tensor(in.get(1, {})), in.integer(in.get(0, {}), 0),
                       in.settings.count("num_split"));
  }
  in.settings.ignore({"num"});
  const Json parts = in.get(1, {"num_or_size_splits", "indices_or_sections"});
  const std::int64_t axis = in.integer(in.get(2, {"axis"}), 0);
  if (parts.is_integer()) return equal_parts(in.x(), axis, parts.integer());
  return in.library == Library::keras ? parts_between(in.x(), axis, in.integers(parts))
                                      : parts_of_sizes(in.x(), axis, in.integers(parts));
}

Flows split_by_sizes(Arguments& in) {
  in.settings.ignore({"num_split"});
  return parts_of_sizes(in.x(), in.integer(in.get(2, {}), 0), in.integers(in.get(1, {})));
}

Flows unstack(Arguments& in) {
  const Wire x = in.x();
  const std::int64_t axis = in.settings.integer("axis", 0);
  const Json given = in.settings["num"];
  Flows parts = equal_parts(x, axis, given ? given.integer() : x.shape()[axis].number());
  for (Flow& part : parts) part.value = squeeze(part.value, {axis});
  return parts;
}

Flows gather(Arguments& in) {
  in.settings.ignore({"validate_indices"});
  const bool is_keras = in.library == Library::keras;
  const Json axis = in.get(2, {"axis"});
  const Wire x = is_keras && !axis ? reshape(in.x(), {-1}) : in.x();
  const int batch_axes = resolve_axis(in.settings.integer("batch_dims", 0), x.rank());
  require(in.settings.integer("batch_dims", 0) >= 0, "batch_dims is negative");
  return emit(ops::Gather{in.integer(axis, batch_axes), batch_axes, is_keras},
              {x, in.tensor(in.get(1, {"indices"}))});
}

// NumPy broadcasts the two against each other on the other axes.
Flows take_along_axis(Arguments& in) {
  const Wire x = in.x();
  const Wire indices = in.tensor(in.get(1, {"indices"}));
  const int axis = resolve_axis(in.settings["axis"].integer(), x.rank());
  const auto against = [&](Wire a, Wire b) {
    return expand(a, {sizes_of(b, 0, axis), 1, sizes_of(b, axis + 1, b.rank())});
  };
  return emit(ops::GatherElements{axis}, {against(x, indices), against(indices, x)});
}

Flows flip(Arguments& in) {
  Wire x = in.x();
  for (const std::int64_t axis : in.axes(in.get(1, {"axis"}), x)) x = reverse(x, axis);
  return x;
}

Flows roll(Arguments& in) {
  const Json given_axes = in.get(2, {"axis"});
  Wire x = given_axes ? in.x() : reshape(in.x(), {-1});
  const Sizes shifts = in.integers(in.get(1, {"shift"}));
  const Axes axes = given_axes ? in.integers(given_axes) : Axes{0};
  require(shifts.size() == axes.size() || shifts.size() == 1, "the shifts ", shifts,
          " do not suit the axes ", axes);
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const Wire size = size_of(x, axes[index]);
    const Wire shift = x.integers({shifts[index % shifts.size()]});
    const Wire cut = size - binary(BinaryFunction::floor_modulo, shift, size);
    const Wire rolled =
        concat({slice(x, axes[index], cut), slice(x, axes[index], 0, cut)}, axes[index]);
    x = reshape(rolled, {sizes_of(x, 0, x.rank())});
  }
  return reshape(x, {sizes_of(in.x(), 0, in.x().rank())});
}

}  // namespace

FunctionTable indexing_functions() {
  return {
      {"getitem", get_item},
      {"stridedslice", strided_slice},
      {"slice", slice_function},
      {"split", split},
      {"splitv", split_by_sizes},
      {"unstack unpack", unstack},
      {"gather gatherv2 take", gather},
      {"takealongaxis", take_along_axis},
      {"flip reverse reversev2", flip},
      {"roll", roll},
  };
}

}  // namespace netlift::keras
