#include <algorithm>

#include "compose/patches.h"
#include "read/keras/layers/activation.h"
#include "read/keras/layers/layers.h"
#include "read/keras/layers/spatial.h"
#include "tensor/extents.h"

// A convolution whose kernel differs at every position. Keras stores it in one of three ways.

namespace netlift::keras {
namespace {

// Implementation 1 has a matrix for each position.
Wire patch_products(LayerCall& call, const DataFormat& format, const Sizes& size,
                    const ops::Window& window, std::int64_t filters) {
  const int rank = format.rank();
  Wire patches = unfold(format.to_channels_last(call.input()), size, window);
  if (format.is_channels_first()) patches = move_axis(patches, -1, rank + 1);
  const Shape positions = patches.shape().part(1, rank + 1);
  patches = merge_axes(merge_axes(patches, rank + 1, patches.rank()), 1, rank + 1);
  const Wire kernel = call.weight("kernel", join(patches.shape().part(1, 3), {filters}).sizes(),
                                  WeightRole::kernel);
  const Wire products = move_axis(matmul(move_axis(patches, 0, 1), kernel), 1, 0);
  return format.from_channels_last(reshape(
      products, {size_of(patches, 0), kernel.integers(join(positions, {filters}).sizes())}));
}

// Implementation 2 stores a full matrix from every input to every output, and masks out the weights
// outside each window. Implementation 3 stores only those inside, ordered by output and then by
// input.
Wire dense_products(LayerCall& call, const DataFormat& format, const Sizes& size,
                    const ops::Window& window, std::int64_t filters, bool is_sparse) {
  const Wire x = call.input();
  const Shape last = format.to_channels_last(x).shape();
  const Sizes sides = last.part(1, format.rank() + 1).sizes();
  const Sizes positions = window.output_shape(Shape(sides), size).sizes();
  const Sizes inputs = x.shape().part(1, x.rank()).sizes();
  const Sizes outputs =
      (format.is_channels_first() ? join({filters}, positions) : join(positions, {filters}))
          .sizes();

  // [outputs..., inputs...]
  Wire is_connected;
  std::int64_t connections = checked_multiply(filters, last[-1].number());
  const int axes = format.rank() + 1;
  for (int axis = 0; axis < format.rank(); ++axis) {
    const int at = format.first_axis() - 1 + axis;
    const std::int64_t before = window.padding == ops::Padding::same ? size[axis] / 2 : 0;
    check_limits(DType::int64, Sizes{positions[axis], sides[axis]});
    const Wire starts =
        arange(x.integers({positions[axis]})) * double(window.stride(axis)) - double(before);
    const Wire taps = with_trailing_axes(arange(x.integers({sides[axis]})), axes - at - 1) -
                      with_trailing_axes(starts, 2 * axes - at - 1);
    is_connected = and_masks(is_connected, (taps >= 0) & (taps < double(size[axis])));
    std::int64_t along = 0;
    for (std::int64_t position = 0; position < positions[axis]; ++position) {
      const std::int64_t start = position * window.stride(axis) - before;
      along += std::min(start + size[axis], sides[axis]) - std::max<std::int64_t>(start, 0);
    }
    connections = checked_multiply(connections, along);
  }
  const std::vector<Size> matrix{product(outputs), product(inputs)};
  is_connected = reshape(expand(is_connected, {x.integers(outputs), x.integers(inputs)}), {-1});

  Wire kernel;
  if (is_sparse) {
    const Wire earlier =
        emit(ops::Accumulate{ops::Accumulate::Kind::sum, 0, true}, {int64(is_connected)});
    kernel = take(call.weight("kernel", {connections}, WeightRole::offset),
                  only_where(is_connected, earlier));
  } else {
    const Wire stored = call.weight("kernel", join(inputs, outputs).sizes(), WeightRole::offset);
    kernel = reshape(transpose(reshape(stored, {matrix[1], matrix[0]}), {1, 0}), {-1});
  }
  kernel = transpose(reshape(only_where(is_connected, kernel), matrix), {1, 0});
  return reshape(matmul(merge_axes(x, 1, x.rank()), kernel), {size_of(x, 0), x.integers(outputs)});
}

KerasTensors locally_connected(LayerCall& call) {
  const DataFormat format(call, spatial_rank(call));
  const Sizes size = kernel_size(call, format.rank());
  const std::int64_t filters = call.settings.count("filters");
  const std::int64_t implementation = call.settings.integer("implementation", 1);
  ops::Window window{.strides = call.settings.counts("strides", format.rank(), 1),
                     .padding = read_padding(call)};
  const bool is_same = window.padding == ops::Padding::same;
  if (implementation < 1 || implementation > 3 || (is_same && implementation == 1)) {
    not_supported("implementation=", implementation, " is not supported with this padding");
  }
  Wire y = implementation == 1
               ? patch_products(call, format, size, window, filters)
               : dense_products(call, format, size, window, filters, implementation == 3);
  // With channels first, Keras reshapes the channels-last bias where one would expect a transpose.
  if (call.settings.flag("use_bias", true)) {
    const Sizes example = format.to_channels_last(y).shape().part(1, y.rank()).sizes();
    y = y + reshape(call.weight("bias", example, WeightRole::offset), {sizes_of(y, 1, y.rank())});
  }
  return apply_activation(call, y);
}

}  // namespace

LayerEntries locally_connected_layers() { return {{"LocallyConnected#D", locally_connected}}; }

}  // namespace netlift::keras
