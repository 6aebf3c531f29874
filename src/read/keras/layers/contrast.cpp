// The layers that raise an image's contrast. Unlike random augmentations, they act at inference
// too.

#include "base/option.h"
#include "compose/scatter_elements.h"
#include "ops/gather.h"
#include "read/keras/layers/layers.h"
#include "read/keras/layers/spatial.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

constexpr std::int64_t grey_levels = 256;
constexpr double white = 255;

// Converts between the layer's "value_range" and the levels 0 to 255.
class ValueRange {
 public:
  explicit ValueRange(LayerCall& call) {
    if (const Json range = call.settings["value_range"]) {
      low_ = range.at(0).number();
      span_ = range.at(1).number() - low_;
    }
  }

  Wire to_levels(Wire x) const { return is_levels() ? x : (x - low_) / span_ * white; }
  Wire from_levels(Wire x) const { return is_levels() ? x : x / white * span_ + low_; }

 private:
  bool is_levels() const { return low_ == 0 && span_ == white; }

  double low_ = 0;
  double span_ = white;
};

// Keras reduces over axes 1 and 2, whatever the data format is.
KerasTensors auto_contrast(LayerCall& call) {
  call.settings.ignore("bounding_box_format data_format");
  const Wire given = call.input();
  if (given.rank() != 4) not_supported("it takes a batch of pictures but has ", given.shape());
  const ValueRange range(call);
  const Wire x = range.to_levels(given);
  const Wire low = reduce(Reduction::min, x, {1, 2}, true);
  const Wire scale = white / (reduce(Reduction::max, x, {1, 2}, true) - low);
  const Wire stretched = x * scale - low * scale;
  return select(is_nan(stretched), given, range.from_levels(clamp(stretched, 0, white)));
}

// [..., pixels of a tile] -> [..., 256]: the new value of each level within that tile.
Wire equalizing_tables(Wire levels, double clip_limit) {
  const auto count = static_cast<double>(levels.shape()[-1].number());
  const Wire one = cast(levels.scalar(1), DType::float32);
  const Wire empty = expand(one.scalar(0), {sizes_of(levels, 0, levels.rank() - 1), grey_levels});
  Wire histogram = scatter_elements(empty, levels, broadcast_like(one, levels), levels.rank() - 1,
                                    ops::ScatterND::Update::add);
  if (clip_limit > 0) {
    const Wire clipped = clamp(histogram, 0, clip_limit * count / grey_levels);
    histogram = clipped + sum(histogram - clipped, {-1}, true) / double{grey_levels};
  }
  const Wire sums = cumulative_sum(histogram, -1);
  const Wire darkest = slice(sums, -1, 0, 1);
  return clamp((sums - darkest) * white / masked_fill(count - darkest, equal(darkest, count), 1), 0,
               white);
}

// For bilinear blending between tiles: the two tiles whose centres each pixel lies between along
// one axis, and the weight of the second.
struct Neighbours {
  Neighbours(Wire x, int axis, std::int64_t tile_size, std::int64_t tile_count) {
    const Wire pixels = cast(positions_along(x, axis), DType::float32);
    const Wire place = along(pixels / double(tile_size) - 0.5, axis, x.rank());
    const Wire before = floor(place);
    first = int64(clamp(before, 0, double(tile_count - 1)));
    second = int64(clamp(before + 1, 0, double(tile_count - 1)));
    share = place - before;
  }

  template <class ValueIn>
  Wire blend(const ValueIn& value_in) const {
    return value_in(first) * (1 - share) + value_in(second) * share;
  }

  Wire first;
  Wire second;
  Wire share;
};

// CLAHE: equalises the histogram of each tile, and blends the results of neighbouring tiles.
KerasTensors adaptive_equalization(LayerCall& call) {
  call.settings.ignore("bounding_box_format");
  const DataFormat format(call, 2);
  const ValueRange range(call);
  const Wire x = range.to_levels(cast(format.to_channels_last(call.input()), DType::float32));
  if (!x.shape().part(1, 4).is_fixed())
    not_supported("its tiles need a fixed shape; give one with ", option("shapes"));
  const Sizes sizes = x.shape().part(1, 4).sizes();
  const Sizes grid = call.settings.counts("tile_grid_size", 2, 8);
  const Sizes tile{ceil_div(sizes[0], grid[0]), ceil_div(sizes[1], grid[1])};
  const std::int64_t channels = sizes[2];

  const Wire levels = int64(clamp(x, 0, white));
  const Wire whole =
      pad(levels, Axes(4), {0, tile[0] * grid[0] - sizes[0], tile[1] * grid[1] - sizes[1], 0},
          ops::Pad::Mode::symmetric);
  const Wire tiles =
      transpose(reshape(whole, {size_of(x, 0), grid[0], tile[0], grid[1], tile[1], channels}),
                {0, 1, 3, 5, 2, 4});
  const Wire tables = merge_axes(
      equalizing_tables(merge_axes(tiles, 4, 6), call.settings.number("clip_limit", 4)), 1, 5);

  const Wire in_tile = arange(x.integers({channels})) * double{grey_levels} + levels;
  const Neighbours rows(x, 1, tile[0], grid[0]);
  const Neighbours columns(x, 2, tile[1], grid[1]);
  const Wire y = rows.blend([&](Wire row) {
    return columns.blend([&](Wire column) {
      const Wire start = (row * double(grid[1]) + column) * double(channels) * double{grey_levels};
      return emit(ops::Gather{.axis = 1, .batch_axes = 1}, {tables, start + in_tile});
    });
  });
  return format.from_channels_last(cast(range.from_levels(y), call.dtype()));
}

}  // namespace

LayerEntries contrast_layers() {
  return {
      {"AutoContrast", auto_contrast},
      {"ContrastLimitedAdaptiveHistogramEqualization", adaptive_equalization},
  };
}

}  // namespace netlift::keras
