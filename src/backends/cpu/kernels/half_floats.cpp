#include "backends/cpu/kernels/half_floats.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/half_floats.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

// Highway's portable conversions truncate, and know no infinity.
constexpr bool converts_exactly = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2;
constexpr hn::Rebind<hwy::float16_t, Floats> halves;
constexpr float least_rounded_to_infinity = 65520;

}  // namespace

void widen_all(std::span<const Float16> from, float* to) {
  std::size_t at = 0;
  for (; converts_exactly && at + lanes <= from.size(); at += lanes) {
    const auto* half = reinterpret_cast<const hwy::float16_t*>(&from[at]);
    store(hn::PromoteTo(floats, hn::LoadU(halves, half)), to + at);
  }
  for (; at < from.size(); ++at) to[at] = static_cast<float>(from[at]);
}

bool narrow_all(std::span<const float> from, Float16* to) {
  Vector largest = zeros();
  for_each_vector(std::ssize(from), [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    const Vector x = load(&from[at], count);
    largest = hn::Max(largest, hn::IfThenElseZero(hn::IsFinite(x), hn::Abs(x)));
    if (converts_exactly && count == lanes) {
      return hn::StoreU(hn::DemoteTo(halves, x), halves,
                        reinterpret_cast<hwy::float16_t*>(to + at));
    }
    for (; count > 0; ++at, --count) to[at] = Float16(from[at]);
  });
  return hn::AllTrue(floats, hn::Lt(largest, splat(least_rounded_to_infinity)));
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(widen_all);
HWY_EXPORT(narrow_all);

void widen(std::span<const Float16> from, float* to) { HWY_DYNAMIC_DISPATCH(widen_all)(from, to); }

bool narrow(std::span<const float> from, Float16* to) {
  return HWY_DYNAMIC_DISPATCH(narrow_all)(from, to);
}

}  // namespace netlift::kernels
#endif
