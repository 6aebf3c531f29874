#include "backends/cpu/kernels/depthwise.h"

#include <algorithm>

#include "backends/cpu/kernels/elementwise.h"
#include "tensor/extents.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

// A row of the window: some taps along the width, over one line of the input.
struct WindowRow {
  const float* weights;
  const float* line;
  // The pixel of the line that output 0 reads first.
  std::int64_t first_pixel;
};

struct Block {
  const WindowRow* rows;
  std::int64_t row_count;
  // For each row, the address of every pixel that the block reads.
  const float* const* sources;
  // An offset that is added to each address, so that blocks away from the edges can share one list.
  std::int64_t shift;
  std::int64_t channels;
  const float* bias;
  float* output;
  std::int64_t pixels;
  float low;
  float high;
  bool takes_positive_part;
};

// Neighbouring outputs are computed together. They share the loads of weights and of inputs, and
// seven or eight sums hide the latency of a multiply-add.
template <int width, int stride, int block_pixels>
constexpr int span_of = (block_pixels - 1) * stride + width;

template <int width, int stride, int block_pixels>
HWY_INLINE void convolve_block(const Block& block) {
  constexpr int span = span_of<width, stride, block_pixels>;
  const std::int64_t channels = block.channels;
  for_each_vector(channels, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    Vector sums[block_pixels];
    const Vector bias = load(block.bias + at, count);
    NETLIFT_UNROLL for (Vector& sum : sums) sum = bias;
    const float* const* sources = block.sources;
    const std::int64_t shifted = block.shift + at;
    for (std::int64_t row = 0; row < block.row_count; ++row, sources += span) {
      Vector weights[width];
      NETLIFT_UNROLL for (int tap = 0; tap < width; ++tap) {
        weights[tap] = load(block.rows[row].weights + tap * channels + at, count);
      }
      NETLIFT_UNROLL for (int column = 0; column < span; ++column) {
        const Vector x = load(sources[column] + shifted, count);
        NETLIFT_UNROLL for (int pixel = 0; pixel < block_pixels; ++pixel) {
          const int tap = column - pixel * stride;
          if (tap >= 0 && tap < width) sums[pixel] = hn::MulAdd(x, weights[tap], sums[pixel]);
        }
      }
    }
    if (block.low != -infinity || block.high != infinity) {
      NETLIFT_UNROLL for (Vector& sum : sums) sum = clip(sum, splat(block.low), splat(block.high));
    } else if (block.takes_positive_part) {
      NETLIFT_UNROLL for (Vector& sum : sums) sum = positive_part(sum);
    }
    float* const output = block.output + at;
    const std::int64_t pixels = block.pixels;
    NETLIFT_UNROLL for (int pixel = 0; pixel < block_pixels; ++pixel) {
      if (pixel >= pixels) break;
      store(sums[pixel], output + pixel * channels, count);
    }
  });
}

// Lists the rows of the window that do not lie on padding, and returns how many there are.
std::int64_t list_rows(const Windows& windows, const DepthwiseOperands& operands,
                       const Windows::Line& line, int width, WindowRow* rows) {
  const auto& [depth, height, across] = windows.axes;
  const Range z_taps = real_taps(depth, line.z);
  const Range y_taps = real_taps(height, line.y);
  std::int64_t count = 0;
  for (std::int64_t z = z_taps.begin; z < z_taps.end; ++z) {
    for (std::int64_t y = y_taps.begin; y < y_taps.end; ++y) {
      std::int64_t offset = windows.source_offset(line, z, y);
      if (operands.ring != 0) offset %= operands.ring;
      for (std::int64_t x = 0; x < across.kernel; x += width) {
        const std::int64_t tap = (z * height.kernel + y) * across.kernel + x;
        rows[count++] = {operands.weights + tap * windows.channels, operands.input + offset,
                         across.source(0, x)};
      }
    }
  }
  return count;
}

// A width of 1 takes each tap as a row of its own, and so serves any size, stride and dilation.
template <int width, int stride, int block_pixels>
void convolve_blocks(const Windows& windows, const DepthwiseOperands& operands, Range lines) {
  constexpr int span = span_of<width, stride, block_pixels>;
  const WindowGeometry across = windows.axes[2];
  const std::int64_t channels = windows.channels;
  const std::int64_t column_step = width == 1 ? across.stride : 1;
  const SplitActivation activation(operands.activation);
  WindowRow rows[most_depthwise_taps / width];
  const float* sources[most_depthwise_taps / width * span];
  Block block{.rows = rows,
              .sources = sources,
              .channels = channels,
              .bias = operands.bias != nullptr ? operands.bias : operands.zeros,
              .low = activation.low,
              .high = activation.high,
              .takes_positive_part = activation.takes_positive_part};

  for (std::int64_t index = lines.begin; index < lines.end; ++index) {
    block.row_count = list_rows(windows, operands, windows.line(index), width, rows);
    float* const output = operands.output + index * across.output * channels;
    for (std::int64_t x = 0; x < across.output; x += block_pixels) {
      const bool moves_on = x > 0 && across.source(x - block_pixels, 0) >= 0 &&
                            across.source(x + block_pixels - 1, across.kernel - 1) < across.input;
      block.shift = moves_on ? block.shift + block_pixels * across.stride * channels : 0;
      for (std::int64_t row = 0; row < block.row_count && !moves_on; ++row) {
        NETLIFT_UNROLL for (int column = 0; column < span; ++column) {
          const std::int64_t pixel =
              rows[row].first_pixel + x * across.stride + column * column_step;
          sources[row * span + column] = pixel >= 0 && pixel < across.input
                                             ? rows[row].line + pixel * channels
                                             : operands.zeros;
        }
      }
      block.output = output + x * channels;
      block.pixels = across.output - x;
      convolve_block<width, stride, block_pixels>(block);
    }
    if (activation.has_rest()) apply(activation.rest, output, output, across.output * channels);
  }
}

template <int width, int stride>
void convolve_lines(const Windows& windows, const DepthwiseOperands& operands, Range lines) {
  const std::int64_t pixels = windows.axes[2].output;
  if (ceil_div(pixels, 7) * 7 < ceil_div(pixels, 8) * 8) {
    return convolve_blocks<width, stride, 7>(windows, operands, lines);
  }
  convolve_blocks<width, stride, 8>(windows, operands, lines);
}

}  // namespace

void depthwise_lines(const Windows& windows, const DepthwiseOperands& operands, Range lines) {
  const WindowGeometry& across = windows.axes[2];
  const auto is = [&](int width, int stride) {
    return across.kernel == width && across.stride == stride && across.dilation == 1;
  };
  if (is(3, 1)) return convolve_lines<3, 1>(windows, operands, lines);
  if (is(3, 2)) return convolve_lines<3, 2>(windows, operands, lines);
  if (is(5, 1)) return convolve_lines<5, 1>(windows, operands, lines);
  if (is(5, 2)) return convolve_lines<5, 2>(windows, operands, lines);
  if (is(7, 1)) return convolve_lines<7, 1>(windows, operands, lines);
  if (is(7, 2)) return convolve_lines<7, 2>(windows, operands, lines);
  convolve_lines<1, 1>(windows, operands, lines);
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(depthwise_lines);

void convolve_depthwise(const Windows& windows, const DepthwiseOperands& operands, Range lines) {
  HWY_DYNAMIC_DISPATCH(depthwise_lines)(windows, operands, lines);
}

}  // namespace netlift::kernels
#endif
