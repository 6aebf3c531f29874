#include "backends/cpu/kernels/convolution.h"

#include <algorithm>

#include "backends/cpu/kernels/elementwise.h"

namespace netlift::kernels {
namespace {

// Along one axis, the outputs that use the same taps: output `first + i * output_step` reads the
// input at `i * input_step + shift` for each tap.
struct Phase {
  struct Tap {
    std::int64_t index;
    std::int64_t shift;
  };

  std::int64_t first;
  std::int64_t count;
  std::int64_t output_step;
  std::int64_t input_step;
  std::vector<Tap> taps;
};

using PhasesOf = std::vector<Phase> (*)(const WindowGeometry&);

std::vector<Phase> forward_phases(const WindowGeometry& geometry) {
  Phase phase{0, geometry.output, 1, geometry.output == 1 ? 1 : geometry.stride};
  for (std::int64_t tap = 0; tap < geometry.kernel; ++tap) {
    phase.taps.push_back({tap, geometry.source(0, tap)});
  }
  return {phase};
}

std::vector<Phase> transposed_phases(const WindowGeometry& geometry) {
  std::vector<Phase> phases;
  const std::int64_t step = std::min(geometry.stride, geometry.output);
  for (std::int64_t first = 0; first < step; ++first) {
    phases.push_back({first, ceil_div(geometry.output - first, step), step, 1});
  }
  for (std::int64_t tap = 0; tap < geometry.kernel; ++tap) {
    const std::int64_t periods = floor_div(geometry.source(0, tap), geometry.stride);
    const std::int64_t first = geometry.source(0, tap) - periods * geometry.stride;
    if (first < step) phases[first].taps.push_back({tap, -periods});
  }
  return phases;
}

// The indices of the input and of the padding that the phases read.
Range reach_of(const std::vector<Phase>& phases, std::int64_t input) {
  Range reach{0, input};
  for (const Phase& phase : phases) {
    for (const Phase::Tap& tap : phase.taps) {
      reach.begin = std::min(reach.begin, tap.shift);
      reach.end = std::max(reach.end, (phase.count - 1) * phase.input_step + tap.shift + 1);
    }
  }
  return reach;
}

Product product_of(const Convolution& convolution, const std::array<const Phase*, 3>& phases) {
  const auto& [batch, axes, channels] = convolution.windows;
  const auto& [depth, height, width] = convolution.padded;
  const MatrixLayout& weights = convolution.weights;
  const Extents from = strides_of(std::array{batch, depth, height, width, channels});
  const Extents to = strides_of(std::array{batch, axes[0].output, axes[1].output, axes[2].output,
                                           weights.count * weights.columns});

  Product product{.grid = {batch},
                  .input_strides = {from[0]},
                  .output_strides = {to[0]},
                  .depth = weights.depth,
                  .columns = weights.columns};
  std::int64_t origin = 0;
  std::int64_t first_output = 0;
  for (int axis = 1; axis <= 3; ++axis) {
    const Phase& phase = *phases[axis - 1];
    product.grid[axis] = phase.count;
    product.input_strides[axis] = phase.input_step * from[axis];
    product.output_strides[axis] = phase.output_step * to[axis];
    origin += convolution.margins[axis - 1] * from[axis];
    first_output += phase.first * to[axis];
  }
  const std::int64_t group_channels = channels / weights.count;
  for (const Phase::Tap& z : phases[0]->taps) {
    for (const Phase::Tap& y : phases[1]->taps) {
      for (const Phase::Tap& x : phases[2]->taps) {
        const std::int64_t tap = (z.index * axes[1].kernel + y.index) * axes[2].kernel + x.index;
        product.add_run({origin + z.shift * from[1] + y.shift * from[2] + x.shift * from[3],
                         tap * group_channels, group_channels});
      }
    }
  }
  for (std::int64_t group = 0; group < weights.count; ++group) {
    const std::int64_t column = group * weights.columns;
    product.instances.push_back({group * group_channels, group, column, first_output + column});
  }
  return product;
}

std::optional<Convolution> plan(const Windows& windows, std::int64_t filters, std::int64_t groups,
                                const Target& target, PhasesOf phases_of) {
  Convolution convolution{
      .windows = windows,
      .weights = convolution_layout(windows.taps() * (windows.channels / groups), filters, groups)};
  std::array<std::vector<Phase>, 3> phases;
  bool is_padded = false;
  for (int axis = 0; axis < 3; ++axis) {
    const WindowGeometry& geometry = windows.axes[axis];
    phases[axis] = phases_of(geometry);
    const Range reach = reach_of(phases[axis], geometry.input);
    if (reach.size() > 16 * (geometry.input + geometry.output + geometry.kernel))
      return std::nullopt;
    convolution.margins[axis] = -reach.begin;
    convolution.padded[axis] = reach.size();
    is_padded = is_padded || reach.size() != geometry.input;
  }
  if (is_padded) {
    convolution.scratch_size =
        checked_multiply(product(convolution.padded), windows.batch * windows.channels);
  }
  for (const Phase& z : phases[0]) {
    for (const Phase& y : phases[1]) {
      for (const Phase& x : phases[2]) {
        convolution.products.push_back(product_of(convolution, {&z, &y, &x}));
        convolution.products.back().cut_into_blocks(target);
      }
    }
  }
  return convolution;
}

void pad_lines(const Convolution& convolution, const float* image, float* padded, Range lines) {
  const auto& [batch, axes, channels] = convolution.windows;
  const auto& [depth, height, width] = convolution.padded;
  const std::int64_t length = axes[2].input * channels;
  for (std::int64_t line = lines.begin; line < lines.end; ++line) {
    const std::int64_t y = line % height - convolution.margins[1];
    const std::int64_t z = line / height % depth - convolution.margins[0];
    float* to = padded + line * width * channels;
    float* const end = to + width * channels;
    if (y >= 0 && y < axes[1].input && z >= 0 && z < axes[0].input) {
      const std::int64_t source = (line / height / depth * axes[0].input + z) * axes[1].input + y;
      to = std::fill_n(to, convolution.margins[2] * channels, 0.0F);
      to = std::copy_n(image + source * length, length, to);
    }
    std::fill(to, end, 0.0F);
  }
}

}  // namespace

MatrixLayout convolution_layout(std::int64_t depth, std::int64_t filters, std::int64_t groups) {
  return {.count = groups,
          .depth = depth,
          .columns = filters / groups,
          .row_stride = filters,
          .matrix_stride = filters / groups};
}

std::optional<Convolution> plan_convolution(const Windows& windows, std::int64_t filters,
                                            std::int64_t groups, const Target& target) {
  return plan(windows, filters, groups, target, forward_phases);
}

std::optional<Convolution> plan_transposed_convolution(const Windows& windows, std::int64_t filters,
                                                       std::int64_t groups, const Target& target) {
  constexpr std::int64_t most_phases = 4096;
  std::int64_t phases = 1;
  for (const WindowGeometry& geometry : windows.axes)
    phases *= std::min(geometry.stride, geometry.output);
  if (phases > most_phases) return std::nullopt;
  return plan(windows, filters, groups, target, transposed_phases);
}

void pad_image(const Convolution& convolution, const float* image, float* scratch,
               ThreadPool& pool) {
  if (convolution.scratch_size == 0) return;
  const std::int64_t line_size = convolution.padded[2] * convolution.windows.channels;
  pool.split(convolution.scratch_size / line_size, line_size / 4,
             [&](Range lines) { pad_lines(convolution, image, scratch, lines); });
}

void convolve(const Convolution& convolution, ProductOperands operands, float* scratch,
              ThreadPool& pool) {
  pad_image(convolution, operands.input, scratch, pool);
  if (convolution.scratch_size != 0) operands.input = scratch;
  // The pixels of one phase are not neighbours, so a product would activate them one at a time.
  // With few filters that leaves most lanes idle, and one pass over the whole output is quicker.
  const Activation activation = operands.activation;
  const std::int64_t filters = convolution.weights.count * convolution.weights.columns;
  const bool activates_last = convolution.products.size() > 1 && filters < 2 * panel_width &&
                              SplitActivation(activation).has_rest();
  if (activates_last) operands.activation = {};
  for (const Product& product : convolution.products) multiply(product, operands, pool);
  if (!activates_last) return;
  std::int64_t size = convolution.windows.batch * filters;
  for (const WindowGeometry& axis : convolution.windows.axes) size *= axis.output;
  pool.split(size, 1, [&](Range part) {
    apply(activation, operands.output + part.begin, operands.output + part.begin, part.size());
  });
}

}  // namespace netlift::kernels
