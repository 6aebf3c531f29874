// The three transforms of a LineWinograd.

#include <algorithm>

#include "backends/cpu/kernels/elementwise.h"
#include "backends/cpu/kernels/line_winograd.h"
#include "backends/cpu/kernels/toom_cook.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/line_winograd_transforms.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

constexpr int patch_outputs = LineWinograd::patch_outputs;

template <int points>
constexpr ToomCook<points> rule;

// The weighted sum of some vectors. Once it is unrolled, the zeros among constant weights cost
// nothing.
template <std::size_t count>
HWY_INLINE Vector combine(const std::array<float, count>& weights, const Vector* vectors) {
  Vector sum = zeros();
  NETLIFT_UNROLL for (std::size_t at = 0; at < count; ++at) {
    if (weights[at] != 0) sum = hn::MulAdd(vectors[at], splat(weights[at]), sum);
  }
  return sum;
}

// Walks through the patches in order, and finds their pixels.
class Patch {
 public:
  Patch(const LineBlock& block, std::int64_t number) : block_(block), shape_(block.winograd) {
    line_ = number / shape_.line_patches;
    in_line_ = number % shape_.line_patches;
    phase_ = in_line_ % shape_.spacing;
  }

  void advance() {
    if (++phase_ == shape_.spacing) phase_ = 0;
    if (++in_line_ < shape_.line_patches) return;
    in_line_ = 0;
    ++line_;
  }

  const float* input(std::int64_t index) const {
    const std::int64_t pixel = first() + index * shape_.spacing - shape_.padding;
    const bool is_real = pixel >= 0 && pixel < shape_.input_length && line_ < shape_.lines;
    return is_real ? block_.operands.input + (line_ * shape_.input_length + pixel) * shape_.channels
                   : block_.zeros;
  }

  // How many of its outputs exist.
  int outputs() const {
    int count = 0;
    while (count < patch_outputs && first() + count * shape_.spacing < shape_.output_length)
      ++count;
    return count;
  }
  std::int64_t output_offset(int index) const {
    return (line_ * shape_.output_length + first() + index * shape_.spacing) * shape_.filters;
  }

 private:
  std::int64_t first() const { return (in_line_ - phase_) * patch_outputs + phase_; }

  const LineBlock& block_;
  const LineWinograd& shape_;
  std::int64_t line_;
  std::int64_t in_line_;
  std::int64_t phase_;
};

template <int points>
void transform_inputs(const LineBlock& block, Range patches) {
  const std::int64_t channels = block.winograd.channels;
  const std::int64_t step = block.winograd.input_step();
  Patch patch(block, block.first_patch + patches.begin);
  for (std::int64_t number = patches.begin; number < patches.end; ++number, patch.advance()) {
    const float* pixels[points];
    NETLIFT_UNROLL for (int at = 0; at < points; ++at) pixels[at] = patch.input(at);
    float* const transformed = block.inputs + number * channels;
    Vector squares[points];
    NETLIFT_UNROLL for (Vector& sum : squares) sum = zeros();
    for_each_vector(channels, [&](std::int64_t channel, std::int64_t count) NETLIFT_INLINE_LAMBDA {
      Vector values[points];
      NETLIFT_UNROLL for (int at = 0; at < points; ++at) {
        values[at] = load(pixels[at] + channel, count);
        squares[at] = hn::MulAdd(values[at], values[at], squares[at]);
      }
      NETLIFT_UNROLL for (int at = 0; at < points; ++at) {
        store(combine(rule<points>.input[at], values), transformed + at * step + channel, count);
      }
    });
    // Input 3 lies in the window of every output, or with three taps input 2 or 3 does.
    const float third = sum_of_lanes(squares[3]);
    block.energies[2 * number + 1] = points > 6 ? third : std::min(third, sum_of_lanes(squares[2]));
    NETLIFT_UNROLL for (int at = 1; at < points; ++at) squares[0] += squares[at];
    block.energies[2 * number] = sum_of_lanes(squares[0]);
  }
}

bool has_outlier(const LineBlock& block, std::int64_t number, const Patch& patch) {
  const LineWinograd& shape = block.winograd;
  float whole = 0;
  for (std::int64_t piece = 0; piece < shape.kernel.pieces; ++piece)
    whole += block.energies[2 * (number + piece * shape.spacing)];
  if (is_in_proportion(whole, block.energies[2 * number + 1])) return false;
  for (int output = 0; output < patch.outputs(); ++output) {
    Vector window = zeros();
    for (std::int64_t tap = 0; tap < shape.kernel.taps; ++tap) {
      const float* const pixel = patch.input(output + tap);
      for_each_vector(
          shape.channels, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
            window = hn::MulAdd(load(pixel + at, count), load(pixel + at, count), window);
          });
    }
    if (!is_in_proportion(whole, sum_of_lanes(window))) return true;
  }
  return false;
}

// The patch's sums for one vector of filters, with no transform of the inputs. The kernel is
// recovered from its own transform on the way, so that no second copy of the weights is needed.
template <int points>
HWY_NOINLINE void convolve_directly(const LineBlock& block, const Patch& patch, std::int64_t filter,
                                    Vector (&sums)[patch_outputs]) {
  constexpr int piece_taps = ToomCook<points>::taps;
  const LineWinograd& shape = block.winograd;
  const std::int64_t depth = shape.product.depth;
  const std::int64_t point_size = ceil_div(shape.filters, panel_width) * panel_width * depth;
  const std::int64_t lane = filter % panel_width;
  const float* weights =
      static_cast<const float*>(block.operands.weights.data) + (filter - lane) * depth + lane;
  for (Vector& sum : sums) sum = zeros();
  for (std::int64_t first_tap = 0; first_tap < shape.kernel.taps; first_tap += piece_taps) {
    const float* pixels[points];
    for (int at = 0; at < points; ++at) pixels[at] = patch.input(first_tap + at);
    for (std::int64_t channel = 0; channel < shape.channels; ++channel, weights += panel_width) {
      Vector values[piece_taps];
      NETLIFT_UNROLL for (int at = 0; at < piece_taps; ++at) values[at] =
          load(weights + at * point_size);
      for (int tap = 0; tap < piece_taps && first_tap + tap < shape.kernel.taps; ++tap) {
        const Vector weight = combine(rule<points>.kernel_inverse[tap], values);
        NETLIFT_UNROLL for (int at = 0; at < patch_outputs; ++at) sums[at] =
            hn::MulAdd(splat(pixels[at + tap][channel]), weight, sums[at]);
      }
    }
  }
}

template <int points>
void restore_outputs(const LineBlock& block, Range patches) {
  const ProductOperands operands = block.operands;
  const std::int64_t filters = block.winograd.filters;
  const std::int64_t step = block.winograd.output_step();
  const std::int64_t between_outputs = block.winograd.spacing * filters;
  const SplitActivation activation(operands.activation);
  const Vector low = splat(activation.low);
  const Vector high = splat(activation.high);
  Patch patch(block, block.first_patch + patches.begin);
  for (std::int64_t number = patches.begin; number < patches.end; ++number, patch.advance()) {
    const int outputs = patch.outputs();
    if (outputs == 0) continue;
    const std::int64_t first = patch.output_offset(0);
    const bool is_direct = has_outlier(block, number, patch);
    const float* const products = block.sums + number * filters;
    for_each_vector(filters, [&](std::int64_t filter, std::int64_t count) NETLIFT_INLINE_LAMBDA {
      Vector direct[patch_outputs];
      Vector values[points];
      if (HWY_UNLIKELY(is_direct)) convolve_directly<points>(block, patch, filter, direct);
      NETLIFT_UNROLL for (int at = 0; at < points; ++at) values[at] =
          load(products + at * step + filter, count);
      const Vector bias = operands.bias != nullptr ? load(operands.bias + filter) : zeros();
      NETLIFT_UNROLL for (int at = 0; at < patch_outputs; ++at) {
        if (at == outputs) break;
        const std::int64_t offset = first + at * between_outputs + filter;
        Vector sum =
            (HWY_UNLIKELY(is_direct) ? direct[at] : combine(rule<points>.output[at], values)) +
            bias;
        if (operands.residual != nullptr) sum += load(operands.residual + offset, count);
        store(activation.takes_positive_part ? positive_part(sum) : clip(sum, low, high),
              operands.output + offset, count);
      }
    });
    for (int at = 0; at < outputs && activation.has_rest(); ++at) {
      float* const pixel = operands.output + first + at * between_outputs;
      apply(activation.rest, pixel, pixel, filters);
    }
  }
}

template <int points>
void transform_taps(const LineKernel& kernel, std::int64_t tap_size, const float* taps,
                    float* result) {
  constexpr int piece_taps = ToomCook<points>::taps;
  for (std::int64_t piece = 0; piece < kernel.pieces; ++piece) {
    for_each_vector(tap_size, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
      Vector values[piece_taps];
      NETLIFT_UNROLL for (int index = 0; index < piece_taps; ++index) {
        const std::int64_t tap = piece * piece_taps + index;
        values[index] = tap < kernel.taps ? load(taps + tap * tap_size + at, count) : zeros();
      }
      NETLIFT_UNROLL for (int point = 0; point < points; ++point) {
        store(combine(rule<points>.kernel[point], values),
              result + (point * kernel.pieces + piece) * tap_size + at, count);
      }
    });
  }
}

}  // namespace

void transform_line_inputs(const LineBlock& block, Range patches) {
  constexpr std::array by_points{transform_inputs<6>, transform_inputs<7>, transform_inputs<8>};
  by_points[block.winograd.kernel.points - 6](block, patches);
}

void restore_line_outputs(const LineBlock& block, Range patches) {
  constexpr std::array by_points{restore_outputs<6>, restore_outputs<7>, restore_outputs<8>};
  by_points[block.winograd.kernel.points - 6](block, patches);
}

void transform_line_taps(const LineKernel& kernel, std::int64_t tap_size, const float* taps,
                         float* points) {
  constexpr std::array by_points{transform_taps<6>, transform_taps<7>, transform_taps<8>};
  by_points[kernel.points - 6](kernel, tap_size, taps, points);
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(transform_line_inputs);
HWY_EXPORT(restore_line_outputs);
HWY_EXPORT(transform_line_taps);

void transform_patches(const LineBlock& block, Range patches) {
  HWY_DYNAMIC_DISPATCH(transform_line_inputs)(block, patches);
}

void restore_patches(const LineBlock& block, Range patches) {
  HWY_DYNAMIC_DISPATCH(restore_line_outputs)(block, patches);
}

void transform_line_kernel(const LineKernel& kernel, std::int64_t tap_size, const float* taps,
                           float* points) {
  HWY_DYNAMIC_DISPATCH(transform_line_taps)(kernel, tap_size, taps, points);
}

}  // namespace netlift::kernels
#endif
