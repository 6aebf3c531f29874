#include "backends/cpu/kernels/half_floats.h"

#include <algorithm>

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

DType find_exact_dtype(std::span<const float> values) {
  const hn::RebindToUnsigned<Floats> words;
  // Ordinary weights fail within the first block.
  constexpr std::size_t block = 1024;
  bool fits_bfloat16 = true;
  bool fits_float16 = true;
  for (std::size_t first = 0; first < values.size() && (fits_bfloat16 || fits_float16);
       first += block) {
    auto low_bits = hn::Zero(words);
    auto misfits = hn::FirstN(floats, 0);
    for_each_vector(std::min(block, values.size() - first),
                    [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
                      const Vector x = load(&values[first + at], count);
                      low_bits = hn::Or(low_bits, hn::BitCast(words, x));
                      // A float16 has 11 significant bits, is a multiple of 2^-24, and is at most
                      // 65504. NaN fails.
                      const Vector units = x * splat(0x1p24F);
                      misfits = hn::Or(misfits, hn::Not(hn::And(hn::Eq(units, hn::Floor(units)),
                                                                hn::Le(hn::Abs(x), splat(65504)))));
                    });
    const auto are_clear = [&](std::uint32_t bits) NETLIFT_INLINE_LAMBDA {
      return hn::AllTrue(words, hn::Eq(hn::And(low_bits, hn::Set(words, bits)), hn::Zero(words)));
    };
    fits_bfloat16 = fits_bfloat16 && are_clear(0xFFFF);
    fits_float16 = fits_float16 && are_clear(0x1FFF) && hn::AllFalse(floats, misfits);
  }
  return fits_bfloat16 ? DType::bfloat16 : fits_float16 ? DType::float16 : DType::float32;
}

void truncate_all(std::span<const float> from, BFloat16* to) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::RebindToSigned<Floats> integers;
  const hn::Rebind<std::uint16_t, Floats> halves_of_words;
  std::size_t at = 0;
  for (; at + lanes <= from.size(); at += lanes) {
    const auto upper =
        hn::BitCast(integers, hn::ShiftRight<16>(hn::BitCast(words, load(&from[at]))));
    hn::StoreU(hn::DemoteTo(halves_of_words, upper), halves_of_words,
               reinterpret_cast<std::uint16_t*>(to + at));
  }
  for (; at < from.size(); ++at) to[at] = BFloat16(from[at]);
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(widen_all);
HWY_EXPORT(narrow_all);
HWY_EXPORT(find_exact_dtype);
HWY_EXPORT(truncate_all);

DType narrowest_exact_dtype(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(find_exact_dtype)(values);
}

void truncate(std::span<const float> from, BFloat16* to) {
  HWY_DYNAMIC_DISPATCH(truncate_all)(from, to);
}

void widen(std::span<const Float16> from, float* to) { HWY_DYNAMIC_DISPATCH(widen_all)(from, to); }

bool narrow(std::span<const float> from, Float16* to) {
  return HWY_DYNAMIC_DISPATCH(narrow_all)(from, to);
}

}  // namespace netlift::kernels
#endif
