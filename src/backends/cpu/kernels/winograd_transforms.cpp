// Winograd's three transforms. Each is applied down the columns of a square and then along its
// rows.

#include <algorithm>

#include "backends/cpu/kernels/elementwise.h"
#include "backends/cpu/kernels/winograd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/winograd_transforms.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

// Interpolates at 0, 1, -1 and infinity.
struct SideOfTwo {
  static constexpr int side = 2;
  static constexpr int size = 4;
  // An outlier shows in at least one of these results of `input`, wherever in the patch it is and
  // however often it occurs. Only these need to be checked.
  static constexpr int outlier_rows[] = {0, 1, 3};

  static HWY_INLINE void kernel(const Vector (&g)[3], Vector (&out)[size]) {
    out[0] = g[0];
    out[1] = (g[0] + g[2] + g[1]) * splat(0.5F);
    out[2] = (g[0] + g[2] - g[1]) * splat(0.5F);
    out[3] = g[2];
  }
  static HWY_INLINE void recover_kernel(const Vector (&u)[size], Vector (&g)[3]) {
    g[0] = u[0];
    g[1] = u[1] - u[2];
    g[2] = u[3];
  }
  static HWY_INLINE void input(const Vector (&d)[size], Vector (&out)[size]) {
    out[0] = d[0] - d[2];
    out[1] = d[2] + d[1];
    out[2] = d[2] - d[1];
    out[3] = d[3] - d[1];
  }
  static HWY_INLINE void output(const Vector (&m)[size], Vector (&out)[side]) {
    out[0] = m[0] + m[1] + m[2];
    out[1] = m[1] - m[2] + m[3];
  }
};

// Interpolates at 0, a, -a, b, -b and infinity. These a and b give smaller rounding errors than the
// usual 1 and 2.
struct SideOfFour {
  static constexpr int side = 4;
  static constexpr int size = 6;
  static constexpr int outlier_rows[] = {0, 5};
  static constexpr float a = 0.625F;
  static constexpr float b = 1.5F;

  static HWY_INLINE void kernel(const Vector (&g)[3], Vector (&out)[size]) {
    out[0] = g[0] * splat(1 / (a * a * b * b));
    NETLIFT_UNROLL for (const int at : {1, 3}) {
      const float point = at == 1 ? a : b;
      const Vector scale = splat(1 / (2 * point * point * (2 * point * point - a * a - b * b)));
      const Vector even = hn::MulAdd(g[2], splat(point * point), g[0]);
      out[at] = hn::MulAdd(g[1], splat(point), even) * scale;
      out[at + 1] = hn::NegMulAdd(g[1], splat(point), even) * scale;
    }
    out[5] = g[2];
  }
  static HWY_INLINE void recover_kernel(const Vector (&u)[size], Vector (&g)[3]) {
    g[0] = u[0] * splat(a * a * b * b);
    g[1] = (u[1] - u[2]) * splat(a * (a * a - b * b));
    g[2] = u[5];
  }
  static HWY_INLINE void input(const Vector (&d)[size], Vector (&out)[size]) {
    const Vector product = splat(a * a * b * b);
    const Vector sum = splat(a * a + b * b);
    out[0] = hn::MulAdd(d[0], product, hn::NegMulAdd(d[2], sum, d[4]));
    NETLIFT_UNROLL for (const int at : {1, 3}) {
      const Vector point = splat(at == 1 ? a : b);
      const Vector other_squared = splat(at == 1 ? b * b : a * a);
      const Vector even = hn::NegMulAdd(d[2], other_squared, d[4]);
      const Vector odd = hn::NegMulAdd(d[1], other_squared, d[3]);
      out[at] = hn::MulAdd(odd, point, even);
      out[at + 1] = hn::NegMulAdd(odd, point, even);
    }
    out[5] = hn::MulAdd(d[1], product, hn::NegMulAdd(d[3], sum, d[5]));
  }
  static HWY_INLINE void output(const Vector (&m)[size], Vector (&out)[side]) {
    const Vector even_a = m[1] + m[2];
    const Vector odd_a = m[1] - m[2];
    const Vector even_b = m[3] + m[4];
    const Vector odd_b = m[3] - m[4];
    out[0] = m[0] + even_a + even_b;
    out[1] = hn::MulAdd(odd_a, splat(a), odd_b * splat(b));
    out[2] = hn::MulAdd(even_a, splat(a * a), even_b * splat(b * b));
    out[3] = hn::MulAdd(odd_a, splat(a * a * a), hn::MulAdd(odd_b, splat(b * b * b), m[5]));
  }
};

// `read(y, x)` gives a square of `from` vectors a side, and `write(y, x, vector)` takes the result.
// Any `watch(x, column, result)` sees each column before and after its transform.
template <int from, int to, void transform(const Vector (&)[from], Vector (&)[to]), class Read,
          class Write, class... Watch>
HWY_INLINE void transform_square(Read read, Write write, Watch... watch) {
  Vector half_done[to][from];
  NETLIFT_UNROLL for (int x = 0; x < from; ++x) {
    Vector column[from];
    Vector result[to];
    NETLIFT_UNROLL for (int y = 0; y < from; ++y) column[y] = read(y, x);
    transform(column, result);
    (watch(x, column, result), ...);
    NETLIFT_UNROLL for (int y = 0; y < to; ++y) half_done[y][x] = result[y];
  }
  for (int y = 0; y < to; ++y) {
    Vector result[to];
    transform(half_done[y], result);
    NETLIFT_UNROLL for (int x = 0; x < to; ++x) write(y, x, result[x]);
  }
}

// The first output pixel of a patch, and how many lines and columns of output the image has there.
struct Corner {
  Corner(const Winograd& winograd, std::int64_t patch)
      : image(patch / winograd.patches_across / winograd.patches_down),
        y(patch / winograd.patches_across % winograd.patches_down * winograd.side),
        x(patch % winograd.patches_across * winograd.side),
        lines(std::min<std::int64_t>(winograd.side, winograd.windows.axes[1].output - y)),
        columns(std::min<std::int64_t>(winograd.side, winograd.windows.axes[2].output - x)) {}

  std::int64_t image;
  std::int64_t y;
  std::int64_t x;
  std::int64_t lines;
  std::int64_t columns;
};

template <class Rule>
void pack_kernel(const MatrixLayout& layout, const float* kernel, const float* scales,
                 float* packed) {
  const std::int64_t tap_size = layout.depth * layout.columns;
  const std::int64_t point_size = layout.packed_size();
  for (std::int64_t panel = 0; panel < layout.columns; panel += panel_width) {
    for (std::int64_t row = 0; row < layout.depth; ++row) {
      for (std::int64_t lane = 0; lane < panel_width; lane += lanes) {
        const std::int64_t count = layout.columns - panel - lane;
        const std::int64_t from = row * layout.columns + panel + lane;
        float* const to = packed + panel * layout.depth + row * panel_width + lane;
        const Vector scale =
            scales != nullptr && count > 0 ? load(scales + panel + lane, count) : splat(1);
        transform_square<3, Rule::size, Rule::kernel>(
            [&](int y, int x) NETLIFT_INLINE_LAMBDA {
              return count > 0 ? load(kernel + (y * 3 + x) * tap_size + from, count) * scale
                               : zeros();
            },
            [&](int y, int x, Vector value)
                NETLIFT_INLINE_LAMBDA { store(value, to + (y * Rule::size + x) * point_size); });
      }
    }
  }
}

// Where the channels of each pixel of a patch are.
template <class Rule>
struct Pixels {
  Pixels(const PatchBlock& block, Corner corner) {
    const WindowGeometry& down = block.winograd.windows.axes[1];
    const WindowGeometry& across = block.winograd.windows.axes[2];
    const std::int64_t channels = block.winograd.windows.channels;
    for (int y = 0; y < Rule::size; ++y) {
      const std::int64_t line = down.source(corner.y, y);
      for (int x = 0; x < Rule::size; ++x) {
        const std::int64_t column = across.source(corner.x, x);
        const bool is_real = line >= 0 && line < down.input && column >= 0 && column < across.input;
        const std::int64_t pixel = (corner.image * down.input + line) * across.input + column;
        at[y][x] = is_real ? block.operands.input + pixel * channels : block.zeros;
      }
    }
  }

  const float* at[Rule::size][Rule::size];
};

template <class Rule>
bool any_window_is_dwarfed(const Pixels<Rule>& pixels, std::int64_t channels, Corner corner) {
  float squares[Rule::size][Rule::size];
  float whole = 0;
  for (int y = 0; y < Rule::size; ++y) {
    for (int x = 0; x < Rule::size; ++x) {
      Vector sum = zeros();
      for_each_vector(channels, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
        const Vector value = load(pixels.at[y][x] + at, count);
        sum = hn::MulAdd(value, value, sum);
      });
      whole += squares[y][x] = sum_of_lanes(sum);
    }
  }
  for (int y = 0; y < corner.lines; ++y) {
    for (int x = 0; x < corner.columns; ++x) {
      float window = 0;
      for (int tap = 0; tap < 9; ++tap) window += squares[y + tap / 3][x + tap % 3];
      if (!is_in_proportion(whole, window)) return true;
    }
  }
  return false;
}

// A lower bound on the smallest of the four vectors' sums. Taking the least in each lane first is
// quicker, but with many lanes each holds few channels, and after a ReLU too many of those would be
// zero.
HWY_INLINE float at_most_least_sum(const Vector (&v)[4]) {
  if constexpr (lanes < 16) return sum_of_lanes(hn::Min(hn::Min(v[0], v[1]), hn::Min(v[2], v[3])));
  return std::min(std::min(sum_of_lanes(v[0]), sum_of_lanes(v[1])),
                  std::min(sum_of_lanes(v[2]), sum_of_lanes(v[3])));
}

// Returns whether the patch has an outlier.
template <class Rule>
bool transform_patch(const PatchBlock& block, float* transformed, Corner corner) {
  const std::int64_t channels = block.winograd.windows.channels;
  const std::int64_t step = block.winograd.input_step();
  const Pixels<Rule> pixels(block, corner);
  // Every window holds one of the four middle pixels. If the whole patch is in proportion to each
  // of those, it is in proportion to every window. This quick test, on sums of squares that are
  // gathered during the transform, clears almost every patch.
  constexpr int middle = Rule::size / 2 - 1;
  Vector inner[4] = {zeros(), zeros(), zeros(), zeros()};
  Vector all = zeros();
  for_each_vector(channels, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    transform_square<Rule::size, Rule::size, Rule::input>(
        [&](int y, int x) NETLIFT_INLINE_LAMBDA { return load(pixels.at[y][x] + at, count); },
        [&](int y, int x, Vector value) NETLIFT_INLINE_LAMBDA {
          store(value, transformed + (y * Rule::size + x) * step + at, count);
        },
        [&](int x, const auto& column, const auto& result) NETLIFT_INLINE_LAMBDA {
          NETLIFT_UNROLL for (const int y : Rule::outlier_rows) all =
              hn::MulAdd(result[y], result[y], all);
          if (x != middle && x != middle + 1) return;
          NETLIFT_UNROLL for (const int y : {middle, middle + 1}) {
            Vector& sum = inner[y % 2 * 2 + x % 2];
            sum = hn::MulAdd(column[y], column[y], sum);
          }
        });
  });
  return !is_in_proportion(sum_of_lanes(all), at_most_least_sum(inner)) &&
         any_window_is_dwarfed(pixels, channels, corner);
}

// Calls `write(y, x, vector)` with each output of a patch, for one vector of filters. The kernel is
// recovered from its transform on the way, so that no second copy of the weights is needed.
template <class Rule, class Write>
HWY_INLINE void convolve_directly(const PatchBlock& block, const Pixels<Rule>& pixels,
                                  std::int64_t filter, Write write) {
  const std::int64_t channels = block.winograd.windows.channels;
  const std::int64_t point_size =
      ceil_div(block.winograd.filters, panel_width) * panel_width * channels;
  const std::int64_t lane = filter % panel_width;
  const float* weights =
      static_cast<const float*>(block.operands.weights.data) + (filter - lane) * channels + lane;
  Vector sums[Rule::side][Rule::side];
  NETLIFT_UNROLL for (auto& line : sums) { NETLIFT_UNROLL for (Vector& sum : line) sum = zeros(); }
  for (std::int64_t channel = 0; channel < channels; ++channel, weights += panel_width) {
    Vector kernel[3][3];
    transform_square<Rule::size, 3, Rule::recover_kernel>(
        [&](int y, int x)
            NETLIFT_INLINE_LAMBDA { return load(weights + (y * Rule::size + x) * point_size); },
        [&](int y, int x, Vector value) NETLIFT_INLINE_LAMBDA { kernel[y][x] = value; });
    NETLIFT_UNROLL for (int y = 0; y < Rule::side; ++y) {
      NETLIFT_UNROLL for (int x = 0; x < Rule::side; ++x) {
        NETLIFT_UNROLL for (int tap = 0; tap < 9; ++tap) {
          sums[y][x] = hn::MulAdd(splat(pixels.at[y + tap / 3][x + tap % 3][channel]),
                                  kernel[tap / 3][tap % 3], sums[y][x]);
        }
      }
    }
  }
  NETLIFT_UNROLL for (int y = 0; y < Rule::side; ++y) {
    NETLIFT_UNROLL for (int x = 0; x < Rule::side; ++x) write(y, x, sums[y][x]);
  }
}

// `compute(at, count, write)` gives the patch's sums for each vector of filters. This adds the bias
// and the residual to them, activates them and stores them.
template <class Compute>
HWY_INLINE void finish_patch(const PatchBlock& block, Corner corner, Compute compute) {
  const ProductOperands& operands = block.operands;
  const std::int64_t height = block.winograd.windows.axes[1].output;
  const std::int64_t width = block.winograd.windows.axes[2].output;
  const std::int64_t filters = block.winograd.filters;
  const std::int64_t first = ((corner.image * height + corner.y) * width + corner.x) * filters;
  float* const output = operands.output + first;
  const float* const residual = operands.residual != nullptr ? operands.residual + first : nullptr;
  const SplitActivation activation(operands.activation);
  const Vector low = splat(activation.low);
  const Vector high = splat(activation.high);

  for_each_vector(filters, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    const Vector bias = operands.bias != nullptr ? load(operands.bias + at) : zeros();
    compute(at, count, [&](int y, int x, Vector value) NETLIFT_INLINE_LAMBDA {
      if (y >= corner.lines || x >= corner.columns) return;
      const std::int64_t offset = (y * width + x) * filters + at;
      value += bias;
      if (residual != nullptr) value += load(residual + offset, count);
      value = activation.takes_positive_part ? positive_part(value) : clip(value, low, high);
      store(value, output + offset, count);
    });
  });
  for (std::int64_t y = 0; y < corner.lines && activation.has_rest(); ++y) {
    float* const line = output + y * width * filters;
    apply(activation.rest, line, line, corner.columns * filters);
  }
}

template <class Rule>
void restore_patch(const PatchBlock& block, const float* transformed, Corner corner) {
  const std::int64_t step = block.winograd.output_step();
  finish_patch(block, corner,
               [&](std::int64_t at, std::int64_t count, auto write) NETLIFT_INLINE_LAMBDA {
                 transform_square<Rule::size, Rule::side, Rule::output>(
                     [&](int y, int x) NETLIFT_INLINE_LAMBDA {
                       return load(transformed + (y * Rule::size + x) * step + at, count);
                     },
                     write);
               });
}

template <class Rule>
void convolve_patch(const PatchBlock& block, Corner corner) {
  const Pixels<Rule> pixels(block, corner);
  finish_patch(block, corner,
               [&](std::int64_t at, std::int64_t /*count*/, auto write)
                   NETLIFT_INLINE_LAMBDA { convolve_directly(block, pixels, at, write); });
}

}  // namespace

void pack_points(const MatrixLayout& layout, const float* kernel, const float* scales,
                 float* packed) {
  const bool is_large = layout.count == SideOfFour::size * SideOfFour::size;
  (is_large ? pack_kernel<SideOfFour> : pack_kernel<SideOfTwo>)(layout, kernel, scales, packed);
}

void transform_range(const PatchBlock& block, Range patches) {
  const Winograd& winograd = block.winograd;
  const auto transform =
      winograd.side == 4 ? transform_patch<SideOfFour> : transform_patch<SideOfTwo>;
  for (std::int64_t patch = patches.begin; patch < patches.end; ++patch) {
    block.has_outlier[patch] = transform(block, block.inputs + patch * winograd.windows.channels,
                                         {winograd, block.first_patch + patch});
  }
}

void restore_range(const PatchBlock& block, Range patches) {
  const Winograd& winograd = block.winograd;
  const auto restore = winograd.side == 4 ? restore_patch<SideOfFour> : restore_patch<SideOfTwo>;
  const auto direct = winograd.side == 4 ? convolve_patch<SideOfFour> : convolve_patch<SideOfTwo>;
  for (std::int64_t patch = patches.begin; patch < patches.end; ++patch) {
    const Corner corner(winograd, block.first_patch + patch);
    if (block.has_outlier[patch] != 0) {
      direct(block, corner);
    } else {
      restore(block, block.sums + patch * winograd.filters, corner);
    }
  }
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(pack_points);
HWY_EXPORT(transform_range);
HWY_EXPORT(restore_range);

void pack_winograd(const MatrixLayout& layout, const float* kernel, const float* scales,
                   float* packed) {
  HWY_DYNAMIC_DISPATCH(pack_points)(layout, kernel, scales, packed);
}

void transform_patches(const PatchBlock& block, Range patches) {
  HWY_DYNAMIC_DISPATCH(transform_range)(block, patches);
}

void restore_patches(const PatchBlock& block, Range patches) {
  HWY_DYNAMIC_DISPATCH(restore_range)(block, patches);
}

}  // namespace netlift::kernels
#endif
