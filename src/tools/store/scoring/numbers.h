#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "netlift/model.h"

// An id must reach an integer input with every digit, and a double holds only 53 bits of it.
namespace netlift::store {

/// On x86-64 and Arm64 Linux it holds every double and every 64-bit integer.
using ExactNumber = long double;

/// Of the named input, or with no name of the first. float64 if there is none such.
DType dtype_of_input(const Model& model, std::string_view name = {});

inline bool takes_fractions(DType dtype) { return is_float(dtype) || dtype == DType::complex64; }

/// A tensor that a session can convert to `wanted`. Fails if that holds integers, and a number is
/// none.
Tensor tensor_of_numbers(std::span<const ExactNumber> numbers,
                         const std::vector<std::int64_t>& shape, DType wanted);

/// Fails if a float is so large that several integers round to it.
template <std::floating_point Float>
void require_unrounded(Float value) {
  constexpr auto first_shared = Float(std::int64_t{1} << std::numeric_limits<Float>::digits);
  if (!std::isfinite(value) || std::abs(value) < first_shared) return;
  fail("the input takes integers, and ", double(value),
       " came as a float, which may have lost its last digits; give it as an integer");
}

/// The same for each element of a float32 or float64 tensor.
void require_unrounded(const Tensor& floats);

}  // namespace netlift::store
