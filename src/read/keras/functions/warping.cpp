// Functions that sample an image at fractional coordinates.

#include <limits>
#include <numbers>

#include "compose/projective_transform.h"
#include "ops/crop_and_resize.h"
#include "ops/linear_algebra.h"
#include "read/keras/functions/arguments.h"
#include "read/keras/functions/image_batch.h"
#include "read/keras/layers/masks.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

// One of the elements that an interpolation reads along one axis. An absent weight is 1.
struct Tap {
  Wire index;
  Wire weight;
};

std::vector<Tap> linear_taps(Wire coordinate) {
  const Wire below = floor(coordinate);
  return {{int64(below), 1 - (coordinate - below)}, {int64(below) + 1, coordinate - below}};
}

// The weighted sum over every choice of one tap for each axis of x. The taps' indices
// have one shape, and one that is out of range reads as `fill`.
Wire interpolated(Wire x, const std::vector<std::vector<Tap>>& taps, Wire fill) {
  std::size_t choices = 1;
  for (const std::vector<Tap>& own : taps) choices *= own.size();
  Wire total;
  for (std::size_t choice = 0; choice < choices; ++choice) {
    std::vector<Wire> place;
    Wire is_inside;
    Wire weight = x.scalar(1);
    std::size_t rest = choice;
    for (int axis = 0; axis < std::ssize(taps); ++axis) {
      const Tap& tap = taps[axis][rest % taps[axis].size()];
      rest /= taps[axis].size();
      place.push_back(clamp(tap.index, tap.index.scalar(0), length_of(x, axis) - 1));
      is_inside = and_masks(is_inside, equal(place.back(), tap.index));
      if (tap.weight) weight = weight * cast(tap.weight, x.dtype());
    }
    const Wire read = gather_nd(x, stack(place, -1));
    const Wire term = select(is_inside, read, fill) * weight;
    total = total ? total + term : term;
  }
  return total;
}

// Maps a coordinate into the image by mirroring at its edges, with each edge pixel repeated (d c b
// a | a b c d).
Wire reflected(Wire coordinate, Wire size) {
  const Wire turn = coordinate % (size * 2);
  return select(turn < size, turn, size * 2 - 1 - turn);
}

Wire index_within(Arguments& in, Wire index, Wire size) {
  const std::string mode = in.word("fill_mode", "constant");
  if (mode == "constant") return index;
  if (mode == "nearest") return clamp(index, size.scalar(0), size - 1);
  if (mode == "wrap") return index % size;
  if (mode != "reflect" && mode != "mirror")
    not_supported("the fill_mode \"", mode, "\" is not supported");
  // Keras 3.9 to 3.15 are off by one beyond some edges.
  if (!in.is_keras_before({3, 9}) && in.is_keras_before({3, 16})) {
    if (mode == "reflect") return reflected(abs(index), size);
    const Wire turn = abs(index) % (size * 2);
    return with_check(minimum(turn, size * 2 - turn), ~equal(turn, size),
                      "Keras reads past the edge");
  }
  if (mode == "reflect") return reflected(index, size);
  const Wire period = maximum(size * 2 - 2, 1);
  return minimum(index % period, period - index % period);
}

KerasTensors map_coordinates(Arguments& in) {
  const Wire given = in.x();
  const Wire coordinates = in.tensor(in.get(1, "coordinates"));
  const std::int64_t order = in.settings.integer("order", 1);
  require(order == 0 || order == 1, "the order ", order, " is not supported");
  if (order == 1 && in.word("fill_mode", "constant") == "constant" && !in.is_keras_before({3, 9}) &&
      in.is_keras_before({3, 12})) {
    not_supported("the way that Keras 3.9 to 3.11 blend with a constant fill is not supported");
  }
  std::vector<std::vector<Tap>> taps;
  for (int axis = 0; axis < given.rank(); ++axis) {
    const Wire own = pick(coordinates, 0, axis);
    taps.push_back(order == 0 ? std::vector<Tap>{{int64(round(own))}} : linear_taps(own));
    for (Tap& tap : taps.back()) tap.index = index_within(in, tap.index, length_of(given, axis));
  }
  const Wire x = order == 0 ? given : in.floats(given);
  const Wire fill = cast(in.tensor_or(in.settings["fill_value"], 0, given), x.dtype());
  const Wire y = interpolated(x, taps, fill);
  return is_integer(given.dtype()) ? cast(round(y), given.dtype()) : y;
}

Wire warped(Arguments& in, Wire transforms) {
  using enum FillMode;
  const ImageBatch batch(in, in.x());
  const Wire x = batch.images;
  const auto mode = in.choice<FillMode>(
      "fill_mode",
      {{"constant", constant}, {"reflect", reflect}, {"wrap", wrap}, {"nearest", nearest}});
  const bool takes_nearest =
      in.choice<bool>("interpolation", {{"bilinear", false}, {"nearest", true}});
  const Wire matrices = reshape(cast(transforms, DType::float32), {-1, 8});
  const Wire fill = cast(in.tensor_or(in.settings["fill_value"], 0, matrices), x.dtype());
  return batch.restored(
      projective_transform(x, matrices, sizes_of(x, 1, 3), fill, mode, takes_nearest));
}

// Each of four pairs of points gives two linear equations for the matrix's entries.
KerasTensors perspective_transform(Arguments& in) {
  const auto points = [&](int position, std::string_view name) {
    const Wire given = in.tensor(in.get(position, name), DType::float32);
    return reshape(cast(given, DType::float64), {-1, 4, 2});
  };
  const Wire starts = points(1, "start_points");
  const Wire ends = points(2, "end_points");
  const Wire homogeneous = pad_axis(ends, 2, 0, 1, ends.scalar(1));
  const auto equations = [&](std::int64_t axis) {
    return concat({pad_axis(homogeneous, 2, 3 * axis, 3 - 3 * axis),
                   -slice(starts, 2, axis, axis + 1) * ends},
                  2);
  };
  const Wire targets = concat({slice(starts, 2, 0, 1), slice(starts, 2, 1, 2)}, 1);
  return warped(in, emit(ops::Solve{}, {concat({equations(0), equations(1)}, 1), targets}));
}

Wire kernel_weights(Wire distance, const std::string& method) {
  using std::numbers::pi;
  if (method.ends_with("linear") || method == "triangle") return relu(1 - distance);
  if (method.ends_with("cubic")) {
    const Wire near = (1.5 * distance - 2.5) * distance * distance + 1;
    const Wire far = ((-0.5 * distance + 2.5) * distance - 4) * distance + 2;
    return select(distance < 1, near, only_where(distance < 2, far));
  }
  const auto radius = choose<double>("method", method, {{"lanczos3", 3}, {"lanczos5", 5}});
  const Wire wave =
      radius * sin(distance * pi) * sin(distance * (pi / radius)) / square(distance * pi);
  return masked_fill(masked_fill(wave, ~(distance > 1e-3), 1), distance > radius, 0);
}

// Resamples one axis after another, each by a product with a matrix of weights.
KerasTensors scale_and_translate(Arguments& in) {
  const Wire given = in.x();
  const Sizes shape = in.integers(in.get(1, "output_shape"));
  const Wire scales = in.tensor(in.get(2, "scale"), DType::float32);
  const Wire shifts = in.tensor(in.get(3, "translation"), DType::float32);
  require(std::ssize(shape) == given.rank(), "the shape ", shape, " does not suit ", given.shape());
  Wire x = in.floats(given);
  std::int64_t index = 0;
  for (const std::int64_t axis : in.integers(in.settings["spatial_dims"])) {
    const Wire step = 1 / pick(scales, 0, index);
    const Wire outputs =
        cast(arange(x.integers({shape[resolve_axis(axis, x.rank())]})), step.dtype());
    const Wire centres = (outputs + 0.5) * step - pick(shifts, 0, index++) * step - 0.5;
    const Wire inputs = cast(unsqueeze(positions_along(x, axis), {1}), step.dtype());
    const Wire width = in.settings.flag("antialias", true) ? maximum(step, 1) : step.scalar(1);
    const Wire weights = kernel_weights(abs(centres - inputs) / width, in.word("method", ""));
    const Wire total = sum(weights, {0});
    const Wire is_used = (abs(total) > 1000 * std::numeric_limits<float>::epsilon()) &
                         (centres >= -0.5) &
                         (centres <= cast(length_of(x, axis), step.dtype()) - 0.5);
    const Wire matrix = cast(only_where(is_used, weights / total), x.dtype());
    x = move_axis(matmul(move_axis(x, axis, -1), matrix), -1, axis);
  }
  if (is_float(given.dtype())) return x;
  const auto bound = [&](Reduction kind) { return reduce(kind, flatten(in.floats(given)), {0}); };
  return cast(clamp(round(x), bound(Reduction::min), bound(Reduction::max)), given.dtype());
}

KerasTensors crop_and_resize(Arguments& in) {
  const ops::CropAndResize op{in.choice<bool>("method", {{"bilinear", false}, {"nearest", true}}),
                              in.settings.number("extrapolation_value", 0)};
  const Wire images = in.result_in(DType::float32, in.x());
  return emit(op, {images, in.tensor(in.get(1, "boxes"), DType::float32),
                   in.tensor(in.get(2, "box_indices box_ind")),
                   size_list(images, in.sizes(in.get(3, "crop_size")))});
}

}  // namespace

FunctionEntries warping_functions() {
  return {
      {"MapCoordinates", map_coordinates},
      {"AffineTransform",
       [](Arguments& in) { return warped(in, in.tensor(in.get(1, "transform"))); }},
      {"PerspectiveTransform", perspective_transform},
      {"ScaleAndTranslate", scale_and_translate},
      {"tf.image.crop_and_resize op.CropAndResize", crop_and_resize},
  };
}

}  // namespace netlift::keras::functions
