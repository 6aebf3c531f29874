// Functions that pick elements by their positions.

#include "compose/indexing.h"

#include <algorithm>

#include "compose/sequences.h"
#include "ops/gather.h"
#include "read/keras/functions/arguments.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

std::optional<Size> bound_of(Arguments& in, Json bound) {
  if (!bound) return std::nullopt;
  const std::vector<Size> sizes = in.sizes(bound);
  require(sizes.size() == 1, "a slice's bound is ", bound);
  return sizes[0];
}

Subscript subscript_of(Arguments& in, Json item) {
  if (const KerasTensor* tensor = in.call.tensor(item);
      tensor != nullptr && tensor->value.rank() == 0) {
    return Pick{tensor->value};
  }
  if (!item) return NewAxis{};
  if (item.is_integer()) return Pick{item.integer()};
  if (item["class_name"].is("__ellipsis__")) return Ellipsis{};
  const Json span = item["class_name"].is("__slice__") ? item["config"] : item;
  if (!span["start"].exists()) not_supported("indexing with an array is not supported");
  return Span{bound_of(in, span["start"]), bound_of(in, span["stop"]), in.integer(span["step"], 1)};
}

// The slices of x where the mask holds. The mask spans x's axes from `axis` on.
Wire masked(Wire x, Wire mask, int axis) {
  const Wire places = pick(nonzero(flatten(mask)), 1, 0);
  return take(merge_axes(x, axis, axis + mask.rank()), places, axis);
}

KerasTensors boolean_mask(Arguments& in) {
  const int axis = resolve_axis(in.settings.integer("axis", 0), in.x().rank());
  return masked(in.x(), to_bool(in.tensor(in.settings["mask"])), axis);
}

KerasTensors get_item(Arguments& in) {
  const Json key = in.get(1, "slice_spec key");
  const KerasTensor* mask = in.call.tensor(key);
  if (mask != nullptr && mask->value.dtype() == DType::boolean)
    return masked(in.x(), mask->value, 0);
  const bool is_tuple = key.is_list() && mask == nullptr && key.array_dtype().empty();
  std::vector<Subscript> subscripts;
  for (const Json item : is_tuple ? key.items() : std::vector{key}) {
    subscripts.push_back(subscript_of(in, item));
  }
  return index(in.x(), subscripts);
}

KerasTensors strided_slice(Arguments& in) {
  const Wire x = in.x();
  const Wire begins = size_list(x, in.sizes(in.get(1, "begin")));
  const Wire ends = size_list(x, in.sizes(in.get(2, "end")));
  const std::int64_t count = begins.shape()[0].number();
  const Json given_steps = in.get(3, "strides");
  const Sizes steps = given_steps ? in.integers(given_steps) : Sizes(count, 1);
  require(std::ssize(steps) == count, "it has ", count, " bounds and the steps ", steps);
  require(ends.shape() == begins.shape(), "it has ", count, " begins but not as many ends");
  in.settings.ignore(strided_slice_masks);
  return strided_slice(x, begins, ends, steps,
                       [&](std::string_view mask) { return in.settings.integer(mask, 0); });
}

KerasTensors slice_function(Arguments& in) {
  const Wire x = in.x();
  const Wire begins = size_list(x, in.sizes(in.get(1, "begin start_indices")));
  const Wire sizes = size_list(x, in.sizes(in.get(2, "size shape")));
  return slice_by_sizes(x, begins, sizes, sizes.shape()[0].number());
}

KerasTensors gather(Arguments& in) {
  in.settings.ignore("validate_indices");
  const Wire indices = in.tensor(in.get(1, "indices"));
  const std::int64_t given = in.settings.integer("batch_dims", 0);
  const int paired = resolve_axis(given, given < 0 ? indices.rank() : indices.rank() + 1);
  const auto [x, axis] = in.with_axis(in.x(), in.get(2, "axis"), paired);
  return emit(ops::Gather{axis, paired, in.is_keras()}, {x, indices});
}

// TensorFlow treats a list of tables as the shards of one table.
KerasTensors embedding_lookup(Arguments& in) {
  in.settings.ignore("partition_strategy validate_indices");
  require(in.first().at(0).is_string(), "a table in shards is not supported");
  return take_nonnegative(in.x(), in.tensor(in.settings["ids"]));
}

KerasTensors take_along_axis(Arguments& in) {
  const auto [x, axis] = in.with_axis(in.x(), in.settings["axis"], 0);
  return take_along(x, int64(in.tensor(in.get(1, "indices"))), axis);
}

// ops::GatherND has no batch axes, so each becomes a leading coordinate: the element's own index
// along that axis.
KerasTensors gather_nd(Arguments& in) {
  in.require_checked_indices();
  Wire places = int64(in.tensor(in.get(1, "indices")));
  const int batch_axes = resolve_axis(in.settings.integer("batch_dims", 0), places.rank());
  for (int axis = batch_axes - 1; axis >= 0; --axis) {
    places = concat({indices_like(slice(places, -1, 0, 1), axis), places}, -1);
  }
  return gather_nd(in.x(), places);
}

KerasTensors reverse_sequence(Arguments& in) {
  return reverse_sequences(in.x(), in.tensor(in.get(1, "seq_lengths"), DType::int64),
                           in.integer(in.named("seq_axis seq_dim")),
                           in.integer(in.named("batch_axis batch_dim"), 0));
}

KerasTensors unravel_index(Arguments& in) {
  Wire rest = in.x();
  Sizes sizes = in.integers(in.settings["shape"]);
  // Before 3.16, Keras went through the sizes in the wrong order unless the indices were a vector.
  if (rest.rank() == 1 || !in.is_keras_before({3, 16})) std::ranges::reverse(sizes);
  KerasTensors coordinates;
  for (const std::int64_t size : sizes) {
    const Wire divisor = rest.scalar(static_cast<double>(size));
    coordinates.emplace(coordinates.begin(), rest % divisor);
    rest = binary(BinaryFunction::floor_divide, rest, divisor);
  }
  return coordinates;
}

}  // namespace

FunctionEntries indexing_functions() {
  return {
      {"GetItem tf.getitem", get_item},
      {"tf.strided_slice op.StridedSlice", strided_slice},
      {"Slice tf.slice op.Slice", slice_function},
      {"Take tf.gather op.Gather op.GatherV2", gather},
      {"tf.embedding_lookup", embedding_lookup},
      {"TakeAlongAxis", take_along_axis},
      {"tf.gather_nd op.GatherNd", gather_nd},
      {"tf.boolean_mask", boolean_mask},
      {"tf.reverse_sequence op.ReverseSequence", reverse_sequence},
      {"UnravelIndex", unravel_index},
  };
}

}  // namespace netlift::keras::functions
