#include "backends/cpu/kernels/array_functions.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <type_traits>

namespace netlift::kernels {
namespace {

template <class T>
T element_of(const void* array, std::int64_t index) {
  // A bool from outside can be any byte, and reading one that is not 0 or 1 as bool is undefined.
  if constexpr (std::is_same_v<T, bool>) {
    return static_cast<const std::uint8_t*>(array)[index] != 0;
  } else {
    return static_cast<const T*>(array)[index];
  }
}

// Makes the loop for a lambda without captures, which takes one T or two.
template <class T, class Function>
ArrayFunction loop_of(Function /*function*/) {
  return [](Arguments in, void* output, std::int64_t size) {
    const auto result_at = [=](std::int64_t index) {
      if constexpr (std::is_invocable_v<Function, T>) {
        return Function{}(element_of<T>(in.a, index));
      } else {
        return Function{}(element_of<T>(in.a, index), element_of<T>(in.b, index));
      }
    };
    auto* const results = static_cast<decltype(result_at(0))*>(output);
    for (std::int64_t index = 0; index < size; ++index) results[index] = result_at(index);
    return true;
  };
}

ArrayFunction float_function(UnaryFunction function) {
  using enum UnaryFunction;
  switch (function) {
    case sign: return loop_of<float>([](float x) { return x > 0 ? 1 : x < 0 ? -1 : x; });
    case round: return loop_of<float>([](float x) { return std::rint(x); });
    case trunc: return loop_of<float>([](float x) { return std::trunc(x); });
    case log1p: return loop_of<float>([](float x) { return std::log1p(x); });
    case erfc: return loop_of<float>([](float x) { return std::erfc(x); });
    case tan: return loop_of<float>([](float x) { return std::tan(x); });
    case asin: return loop_of<float>([](float x) { return std::asin(x); });
    case acos: return loop_of<float>([](float x) { return std::acos(x); });
    case atan: return loop_of<float>([](float x) { return std::atan(x); });
    case sinh: return loop_of<float>([](float x) { return std::sinh(x); });
    case cosh: return loop_of<float>([](float x) { return std::cosh(x); });
    case asinh: return loop_of<float>([](float x) { return std::asinh(x); });
    case acosh: return loop_of<float>([](float x) { return std::acosh(x); });
    case atanh: return loop_of<float>([](float x) { return std::atanh(x); });
    default: return nullptr;
  }
}

// Turns a remainder that has the dividend's sign into the one that has the divisor's.
template <class T>
T with_sign_of(T divisor, T rest) {
  return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

ArrayFunction float_function(BinaryFunction function) {
  using enum BinaryFunction;
  switch (function) {
    case floor_divide: return loop_of<float>([](float a, float b) { return std::floor(a / b); });
    case floor_modulo:
      return loop_of<float>([](float a, float b) { return with_sign_of(b, std::fmod(a, b)); });
    case remainder: return loop_of<float>([](float a, float b) { return std::fmod(a, b); });
    case power: return loop_of<float>([](float a, float b) { return std::pow(a, b); });
    case atan2: return loop_of<float>([](float a, float b) { return std::atan2(a, b); });
    default: return nullptr;
  }
}

// Arithmetic that can overflow is done on the unsigned type U, where it wraps.
template <class T, class U = std::make_unsigned_t<T>>
ArrayFunction integer_function(UnaryFunction function) {
  using enum UnaryFunction;
  switch (function) {
    case abs: return loop_of<T>([](T x) -> U { return x < 0 ? -U(x) : U(x); });
    case negate: return loop_of<U>([](U x) -> U { return -x; });
    case sign: return loop_of<T>([](T x) { return std::clamp<T>(x, -1, 1); });
    case square: return loop_of<U>([](U x) -> U { return x * x; });
    case invert: return loop_of<U>([](U x) -> U { return ~x; });
    default: return nullptr;
  }
}

template <class T, BinaryFunction function>
bool divide_integers(Arguments in, void* output, std::int64_t size) {
  for (std::int64_t index = 0; index < size; ++index) {
    const T a = element_of<T>(in.a, index);
    const T b = element_of<T>(in.b, index);
    if (b == 0) return false;
    // Dividing the lowest value by -1 would trap.
    const T quotient = b == -1 ? T(-std::make_unsigned_t<T>(a)) : a / b;
    const T rest = b == -1 ? 0 : a % b;
    const T modulus = with_sign_of(b, rest);
    T& result = static_cast<T*>(output)[index];
    switch (function) {
      case BinaryFunction::divide: result = quotient; break;
      case BinaryFunction::floor_divide: result = modulus == rest ? quotient : quotient - 1; break;
      case BinaryFunction::floor_modulo: result = modulus; break;
      default: result = rest;
    }
  }
  return true;
}

template <class T, class U = std::make_unsigned_t<T>>
ArrayFunction integer_function(BinaryFunction function) {
  using enum BinaryFunction;
  switch (function) {
    case add: return loop_of<U>([](U a, U b) { return a + b; });
    case subtract: return loop_of<U>([](U a, U b) { return a - b; });
    case multiply: return loop_of<U>([](U a, U b) { return a * b; });
    case divide: return divide_integers<T, divide>;
    case floor_divide: return divide_integers<T, floor_divide>;
    case floor_modulo: return divide_integers<T, floor_modulo>;
    case remainder: return divide_integers<T, remainder>;
    case minimum: return loop_of<T>([](T a, T b) { return std::min(a, b); });
    case maximum: return loop_of<T>([](T a, T b) { return std::max(a, b); });
    case bit_and: return loop_of<U>([](U a, U b) { return a & b; });
    case bit_or: return loop_of<U>([](U a, U b) { return a | b; });
    case bit_xor: return loop_of<U>([](U a, U b) { return a ^ b; });
    default: return nullptr;
  }
}

// These use & and | because && and || would branch, which keeps a loop from being vectorised.
ArrayFunction logical_function(BinaryFunction function) {
  using enum BinaryFunction;
  switch (function) {
    case bit_and: return loop_of<bool>([](bool a, bool b) -> bool { return a & b; });
    case bit_or: return loop_of<bool>([](bool a, bool b) -> bool { return a | b; });
    case bit_xor: return loop_of<bool>([](bool a, bool b) { return a != b; });
    default: return nullptr;
  }
}

template <class T>
ArrayFunction comparison_of(Comparison comparison) {
  switch (comparison) {
    case Comparison::equal: return loop_of<T>([](T a, T b) { return a == b; });
    case Comparison::not_equal: return loop_of<T>([](T a, T b) { return a != b; });
    case Comparison::less: return loop_of<T>([](T a, T b) { return a < b; });
    default: return loop_of<T>([](T a, T b) { return a <= b; });
  }
}

// A float that an integer type cannot hold becomes that type's nearest limit, and NaN becomes 0.
template <class From, class To>
To cast_element(From x) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                !std::is_same_v<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(x);
}

// Returns `choose(T{})` for the dtype's element type T, or null if that is not one that models
// commonly cast.
template <class Choose>
ArrayFunction for_cast_type(DType dtype, Choose choose) {
  switch (dtype) {
    case DType::float32: return choose(float{});
    case DType::float64: return choose(double{});
    case DType::int32: return choose(std::int32_t{});
    case DType::int64: return choose(std::int64_t{});
    case DType::uint8: return choose(std::uint8_t{});
    case DType::boolean: return choose(bool{});
    default: return nullptr;
  }
}

// Both sides are loaded before the choice, so that the loop has no branch to mispredict.
template <class Bits>
bool select_elements(Arguments in, void* output, std::int64_t size) {
  for (std::int64_t index = 0; index < size; ++index) {
    Bits if_true;
    Bits if_false;
    std::memcpy(&if_true, static_cast<const Bits*>(in.b) + index, sizeof(Bits));
    std::memcpy(&if_false, static_cast<const Bits*>(in.c) + index, sizeof(Bits));
    const Bits chosen = element_of<bool>(in.a, index) ? if_true : if_false;
    std::memcpy(static_cast<Bits*>(output) + index, &chosen, sizeof(Bits));
  }
  return true;
}

}  // namespace

ArrayFunction unary_function(UnaryFunction function, DType dtype) {
  switch (dtype) {
    case DType::float32: return float_function(function);
    case DType::int32: return integer_function<std::int32_t>(function);
    case DType::int64: return integer_function<std::int64_t>(function);
    // The only function of one bool is its negation.
    case DType::boolean: return loop_of<bool>([](bool x) { return !x; });
    default: return nullptr;
  }
}

ArrayFunction binary_function(BinaryFunction function, DType dtype) {
  switch (dtype) {
    case DType::float32: return float_function(function);
    case DType::int32: return integer_function<std::int32_t>(function);
    case DType::int64: return integer_function<std::int64_t>(function);
    case DType::boolean: return logical_function(function);
    default: return nullptr;
  }
}

ArrayFunction compare_function(Comparison comparison, DType dtype) {
  switch (dtype) {
    case DType::float32: return comparison_of<float>(comparison);
    case DType::int32: return comparison_of<std::int32_t>(comparison);
    case DType::int64: return comparison_of<std::int64_t>(comparison);
    case DType::boolean: return comparison_of<bool>(comparison);
    default: return nullptr;
  }
}

ArrayFunction cast_function(DType from, DType to) {
  return for_cast_type(from, [&]<class From>(From) {
    return for_cast_type(to, []<class To>(To) {
      return loop_of<From>([](From x) { return cast_element<From, To>(x); });
    });
  });
}

ArrayFunction select_function(DType dtype) {
  // Its elements have 8 bytes, but are aligned only to 4.
  if (dtype == DType::complex64) return nullptr;
  switch (size_of(dtype)) {
    case 1: return select_elements<std::uint8_t>;
    case 2: return select_elements<std::uint16_t>;
    case 4: return select_elements<std::uint32_t>;
    case 8: return select_elements<std::uint64_t>;
    default: return nullptr;
  }
}

ArrayFunction complex_part_function(bool is_imaginary) {
  using Number = std::complex<float>;
  return is_imaginary ? loop_of<Number>([](Number z) { return z.imag(); })
                      : loop_of<Number>([](Number z) { return z.real(); });
}

ArrayFunction make_complex_function() {
  return loop_of<float>([](float real, float imaginary) { return std::complex(real, imaginary); });
}

}  // namespace netlift::kernels
