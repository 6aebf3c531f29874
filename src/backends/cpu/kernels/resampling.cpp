#include "backends/cpu/kernels/resampling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/resampling.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {

void resample_rows(const Resampling& resampling, const float* input, float* output, Range rows) {
  const std::int64_t inner = resampling.input.inner;
  const std::int64_t width = resampling.width;
  std::int64_t outer = rows.begin / resampling.output_length;
  std::int64_t position = rows.begin % resampling.output_length;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const float* source = input + outer * resampling.input.length * inner;
    const std::int64_t* indices = resampling.indices.data() + position * width;
    const float* weights = resampling.weights.data() + position * width;
    for_each_vector(inner, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
      // Adding to -0 changes nothing, so a nearest neighbour keeps the sign of a zero.
      Vector sum = splat(-0.0F);
      for (std::int64_t tap = 0; tap < width; ++tap) {
        sum = hn::MulAdd(splat(weights[tap]), load(source + indices[tap] * inner + at, count), sum);
      }
      store(sum, output + row * inner + at, count);
    });
    if (++position == resampling.output_length) {
      position = 0;
      ++outer;
    }
  }
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(resample_rows);

void resample(const Resampling& resampling, const float* input, float* output, Range rows) {
  HWY_DYNAMIC_DISPATCH(resample_rows)(resampling, input, output, rows);
}

}  // namespace netlift::kernels
#endif
