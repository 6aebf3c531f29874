// The vector type of the target being compiled. Highway includes this once for each target.
#if defined(NETLIFT_KERNELS_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NETLIFT_KERNELS_VECTOR_INL_H
#undef NETLIFT_KERNELS_VECTOR_INL_H
#else
#define NETLIFT_KERNELS_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>
#include <limits>

// An array of vectors stays in registers only if every loop over it is unrolled.
// With a sanitizer's check on each access, that would take minutes to compile.
#if HWY_IS_ASAN || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define NETLIFT_UNROLL
#else
#define NETLIFT_UNROLL _Pragma("GCC unroll 32")
#endif
// A lambda that handles vectors must name the instruction set itself.
#define NETLIFT_INLINE_LAMBDA __attribute__((always_inline)) HWY_ATTR

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

inline constexpr Floats floats;
inline constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));
inline constexpr int registers = lanes == 16 || HWY_ARCH_ARM_A64 ? 32 : 16;
inline constexpr float infinity = std::numeric_limits<float>::infinity();

HWY_INLINE Vector splat(float value) { return hn::Set(floats, value); }
HWY_INLINE Vector zeros() { return hn::Zero(floats); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(floats, from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, floats, to); }

/// Reads no more than `count` floats. The other lanes are zero.
HWY_INLINE Vector load(const float* from, std::int64_t count) {
  if (HWY_LIKELY(count >= lanes)) return load(from);
#if HWY_MEM_OPS_MIGHT_FAULT
  // AVX2 has a masked load, but some processors fault on the lanes that it leaves out.
  constexpr std::uintptr_t page = 4096;
  if (HWY_TARGET == HWY_AVX2 &&
      reinterpret_cast<std::uintptr_t>(from) % page <= page - sizeof(Vector)) {
    return hn::MaskedLoad(hn::FirstN(floats, count), floats, from);
  }
  float copy[lanes] = {};
  std::memcpy(copy, from, count * sizeof(float));
  return load(copy);
#else
  return hn::MaskedLoad(hn::FirstN(floats, count), floats, from);
#endif
}

/// Writes no more than `count` floats.
HWY_INLINE void store(Vector value, float* to, std::int64_t count) {
  if (HWY_LIKELY(count >= lanes)) return store(value, to);
#if HWY_MEM_OPS_MIGHT_FAULT
  float copy[lanes];
  store(value, copy);
  // Pieces of known size compile to moves, where one of any size would be a call.
  std::int64_t done = 0;
  NETLIFT_UNROLL for (int piece = lanes / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    std::memcpy(to + done, copy + done, piece * sizeof(float));
    done += piece;
  }
#else
  hn::BlendedStore(value, hn::FirstN(floats, count), floats, to);
#endif
}

/// `value` in the first `count` lanes and `rest` in the others.
HWY_INLINE Vector first_lanes(Vector value, std::int64_t count, Vector rest) {
  return count >= lanes ? value : hn::IfThenElse(hn::FirstN(floats, count), value, rest);
}

/// Calls `visit(index, count)` for each vector of an array. `count` is `lanes` for all but the
/// last, and is then a constant, so that partial loads and stores cost nothing there.
template <class Visit>
HWY_INLINE void for_each_vector(std::int64_t size, Visit visit) {
  std::int64_t index = 0;
  for (; index + lanes <= size; index += lanes) visit(index, std::int64_t{lanes});
  if (index < size) visit(index, size - index);
}

HWY_INLINE float sum_of_lanes(Vector value) { return hn::GetLane(hn::SumOfLanes(floats, value)); }

// These two return NaN if x is NaN. On x86, Min and Max return their second operand if either is
// NaN. On Arm they return the number, so a comparison is used there.
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
HWY_INLINE Vector at_least(Vector x, Vector low) { return hn::Max(low, x); }
HWY_INLINE Vector at_most(Vector x, Vector high) { return hn::Min(high, x); }
#else
HWY_INLINE Vector at_least(Vector x, Vector low) { return hn::IfThenElse(hn::Lt(x, low), low, x); }
HWY_INLINE Vector at_most(Vector x, Vector high) {
  return hn::IfThenElse(hn::Gt(x, high), high, x);
}
#endif

HWY_INLINE Vector clip(Vector x, Vector low, Vector high) {
  return at_most(at_least(x, low), high);
}

/// A ReLU that gives 0 for NaN.
HWY_INLINE Vector positive_part(Vector x) { return at_least(zeros(), x); }

/// These two return NaN if either operand is NaN.
HWY_INLINE Vector maximum(Vector a, Vector b) {
  return hn::IfThenElse(hn::IsNaN(b), b, at_least(a, b));
}
HWY_INLINE Vector minimum(Vector a, Vector b) {
  return hn::IfThenElse(hn::IsNaN(b), b, at_most(a, b));
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
