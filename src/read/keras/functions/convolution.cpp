// Functions that slide a window over an image: convolution, pooling, and cutting into patches.

#include <algorithm>

#include "compose/patches.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/pool.h"
#include "read/keras/functions/arguments.h"
#include "read/keras/functions/image_batch.h"
#include "read/keras/layers/spatial.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

// Images, with the settings of the window that slides over them.
class WindowedImages : public ImageBatch {
 public:
  WindowedImages(Arguments& in, Wire x, int rank) : ImageBatch(in, x, rank), in_(in) {}
  WindowedImages(Arguments& in, Wire x) : WindowedImages(in, x, x.rank() - 2) {}

  /// Reads a setting as one number for each spatial axis. TensorFlow's lists may also have entries
  /// for the batch and the channels, which must be 1.
  Sizes along_axes(Json setting, Sizes fallback, std::int64_t least = 1) const {
    Sizes values = setting ? in_.integers(setting) : std::move(fallback);
    if (std::ssize(values) == rank_ + 2) {
      const auto channels = is_first_ ? values.begin() + 1 : values.end() - 1;
      require(values[0] == 1 && *channels == 1,
              "a window across images or channels is not supported");
      values.erase(channels);
      values.erase(values.begin());
    }
    if (values.size() == 1) values.resize(rank_, std::int64_t{values[0]});
    const auto fits = [&](std::int64_t value) { return value >= least && value <= INT32_MAX; };
    require(std::ssize(values) == rank_ && std::ranges::all_of(values, fits), "the setting ",
            setting, " does not suit ", rank_, " spatial axes");
    return values;
  }

  ops::Window window(const Sizes& usual_strides = {1}) const {
    ops::Window window{along_axes(in_.named("strides stride"), usual_strides),
                       along_axes(in_.named("dilation_rate dilations dilation rates rate"), {1})};
    const Json padding = in_.settings["padding"];
    if (padding.at(0).is_list()) {
      for (int axis = 0; axis < rank_; ++axis) {
        const Json pair = padding.at(axis + (is_first_ ? 2 : 1));
        window.before.push_back(pair.at(0).integer());
        window.after.push_back(pair.at(1).integer());
      }
    } else if (padding && !padding.is_string()) {
      window.before = window.after = along_axes(padding, {}, 0);
    } else {
      window.padding =
          choose<ops::Padding>("padding", in_.word("padding", "valid"),
                               {{"same", ops::Padding::same}, {"valid", ops::Padding::given}});
    }
    return window;
  }

 private:
  Arguments& in_;
};

Wire kernel_of(Arguments& in) {
  const Json kernel = in.get(1, "kernel depthwise_kernel filters filter depthwise_filter");
  return in.tensor(kernel, in.x().dtype());
}

KerasTensors convolution(Arguments& in) {
  in.settings.ignore("use_cudnn_on_gpu");
  const WindowedImages input(in, in.x());
  const Wire kernel = kernel_of(in);
  const std::int64_t per_group = std::max<std::int64_t>(kernel.shape()[-2].number(), 1);
  const ops::Conv op{input.window(), input.images.shape()[-1].number() / per_group};
  return input.restored(emit(op, {input.images, kernel}));
}

FunctionBuilder depthwise_convolution(bool is_separable) {
  return [=](Arguments& in) {
    const WindowedImages input(in, in.x());
    const Wire kernel = kernel_of(in);
    const ops::Conv op{input.window(), input.images.shape()[-1].number()};
    const int rank = kernel.rank();
    Wire y = emit(op, {input.images, unsqueeze(merge_axes(kernel, rank - 2, rank), {-2})});
    if (is_separable) {
      const Json pointwise = in.get(2, "pointwise_kernel pointwise_filter");
      y = emit(ops::Conv{}, {y, in.tensor(pointwise, y.dtype())});
    }
    return input.restored(y);
  };
}

// The spatial sizes of a transposed convolution's output, as Keras works them out.
Wire transposed_sizes(Arguments& in, const WindowedImages& input, Wire kernel,
                      const ops::Window& window) {
  const Json given = in.settings["output_padding"];
  const Sizes extras = input.along_axes(given, {0}, 0);
  std::vector<Size> sizes;
  for (int axis = 0; axis < std::ssize(extras); ++axis) {
    const std::int64_t span = (kernel.shape()[axis].number() - 1) * window.dilation(axis) + 1;
    const std::int64_t stride = window.stride(axis);
    const bool is_same = window.padding == ops::Padding::same;
    const std::int64_t last = transposed_size_offset(
        span, stride, is_same, given ? std::optional(extras[axis]) : std::nullopt);
    sizes.emplace_back((size_of(input.images, axis + 1) - 1) * double(stride) + double(last));
  }
  return size_list(kernel, sizes);
}

KerasTensors transposed_convolution(Arguments& in) {
  const WindowedImages input(in, in.x());
  const Wire kernel = matrix_transpose(kernel_of(in));
  ops::Window window = input.window();
  Wire sizes;
  if (in.is_keras()) {
    sizes = transposed_sizes(in, input, kernel, window);
  } else {
    if (!in.settings["padding"]) window.padding = ops::Padding::same;
    sizes = size_list(kernel, in.sizes(in.settings["output_shape"]));
    sizes = in.is_channels_first() ? slice(sizes, 0, 2) : slice(sizes, 0, 1, -1);
  }
  return input.restored(emit(ops::ConvTranspose{window}, {input.images, kernel, sizes}));
}

FunctionBuilder pooling(ops::Pool::Kind kind) {
  return [=](Arguments& in) {
    const WindowedImages input(in, in.x());
    const Sizes size = input.along_axes(in.named("pool_size ksize"), {});
    const ops::Pool op{.kind = kind,
                       .size = size,
                       .window = input.window(in.is_keras() ? size : Sizes{1}),
                       .skips_nan = kind == ops::Pool::Kind::max};
    return input.restored(cast(emit(op, {in.floats(input.images)}), in.x().dtype()));
  };
}

FunctionBuilder adaptive_pooling(Reduction kind) {
  return [=](Arguments& in) {
    const WindowedImages input(in, in.floats());
    const Sizes counts = input.along_axes(in.settings["output_size"], {});
    return input.restored(adaptive_pool(input.images, counts, kind));
  };
}

int patch_rank(Json size) { return size.size() == 3 ? 3 : 2; }

KerasTensors extract_patches(Arguments& in) {
  const Json given = in.named("size sizes");
  const WindowedImages input(in, in.x(), patch_rank(given));
  const Sizes size = input.along_axes(given, {});
  const Wire patches = unfold(input.images, size, input.window(size));
  return input.restored(merge_axes(patches, patches.rank() - 2, patches.rank()));
}

KerasTensors reconstruct_patches(Arguments& in) {
  const Json given = in.settings["size"];
  const int rank = patch_rank(given);
  const WindowedImages input(in, in.x(), rank);
  const Sizes size = input.along_axes(given, {});
  const ops::Window window = input.window(size);
  const Wire grid = sizes_of(input.images, 1, rank + 1);
  const Json asked = in.settings["output_size"];
  const Wire image = asked ? grid.integers(input.along_axes(asked, {}))
                           : (grid - 1) * grid.integers(window.strides) + grid.integers(size);
  const Wire patches = reshape(input.images, {size_of(input.images, 0), grid, product(size),
                                              size_of(input.images, -1) / double(product(size))});
  const Wire sums = fold(patches, image, size, window);
  if (in.choice<bool>("reduction", {{"mean", false}, {"sum", true}})) {
    return input.restored(sums);
  }
  const Wire floats = in.floats(sums);
  const Wire ones = expand(floats.scalar(1), {1, grid, product(size), 1});
  const Wire means = floats / maximum(fold(ones, image, size, window), 1);
  return input.restored(is_float(sums.dtype()) ? means : cast(round(means), sums.dtype()));
}

// PyTorch's unfold: [batch, channels, rows, columns] -> [batch, channels * taps, windows].
KerasTensors unfold_function(Arguments& in) {
  const WindowedImages input(in, channels_last(in.x(), 4));
  const Sizes size = input.along_axes(in.settings["kernel_size"], {});
  const Wire patches = merge_axes(unfold(input.images, size, input.window()), 1, 3);
  return merge_axes(transpose(patches, {0, 3, 2, 1}), 1, 3);
}

KerasTensors fold_function(Arguments& in) {
  const Wire x = in.x();
  const WindowedImages input(in, unsqueeze(x, {3}));
  const Sizes size = input.along_axes(in.settings["kernel_size"], {});
  const Wire image = x.integers(input.along_axes(in.settings["output_size"], {}));
  const Wire patches = reshape(
      x, {size_of(x, 0), size_of(x, 1) / double(product(size)), product(size), size_of(x, 2)});
  return channels_first(fold(transpose(patches, {0, 3, 2, 1}), image, size, input.window()), 4);
}

}  // namespace

FunctionEntries convolution_functions() {
  return {
      {"Conv tf.convolution tf.conv1d tf.conv2d tf.conv3d op.Conv2D", convolution},
      {"DepthwiseConv tf.depthwise_conv2d op.DepthwiseConv2dNative", depthwise_convolution(false)},
      {"SeparableConv tf.separable_conv2d", depthwise_convolution(true)},
      {"ConvTranspose tf.conv1d_transpose tf.conv2d_transpose tf.conv3d_transpose",
       transposed_convolution},
      {"MaxPool tf.max_pool tf.max_pool1d tf.max_pool2d tf.max_pool3d op.MaxPool",
       pooling(ops::Pool::Kind::max)},
      {"AveragePool tf.avg_pool tf.avg_pool1d tf.avg_pool2d tf.avg_pool3d op.AvgPool",
       pooling(ops::Pool::Kind::average)},
      {"AdaptiveMaxPool", adaptive_pooling(Reduction::max)},
      {"AdaptiveAveragePool", adaptive_pooling(Reduction::mean)},
      {"ExtractPatches tf.image.extract_patches", extract_patches},
      {"ReconstructPatches", reconstruct_patches},
      {"Unfold", unfold_function},
      {"Fold", fold_function},
  };
}

}  // namespace netlift::keras::functions
