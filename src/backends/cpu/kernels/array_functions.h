#pragma once

#include <cstdint>

#include "netlift/dtype.h"
#include "tensor/elementwise.h"

// The elementwise functions that elementwise.h has no vector code for: those on integers and bools,
// comparisons, casts, and the rarer functions of floats. Each is a plain loop, which the compiler
// vectorises where it can. The results for integers and bools are exactly the reference's.

namespace netlift::kernels {

/// The flat arrays that a function reads. It ignores those that it has no use for.
struct Arguments {
  const void* a;
  const void* b;
  const void* c;
};

/// Computes `size` elements. Returns false if it met an integer division by zero.
using ArrayFunction = bool (*)(Arguments arguments, void* output, std::int64_t size);

/// The other two orders are these with the operands exchanged.
enum class Comparison : std::uint8_t { equal, not_equal, less, less_equal };

// Each of these returns null if there is no loop for that function and dtype.

ArrayFunction unary_function(UnaryFunction function, DType dtype);
ArrayFunction binary_function(BinaryFunction function, DType dtype);
ArrayFunction compare_function(Comparison comparison, DType dtype);
ArrayFunction cast_function(DType from, DType to);
/// b where the bool a is true, and c elsewhere.
ArrayFunction select_function(DType dtype);

/// These convert between complex64 and its float32 parts.
ArrayFunction complex_part_function(bool is_imaginary);
ArrayFunction make_complex_function();

/// True for the functions that fail on integers if b is zero.
constexpr bool is_division(BinaryFunction function) {
  return function >= BinaryFunction::divide && function <= BinaryFunction::remainder;
}

}  // namespace netlift::kernels
