#pragma once

#include "bindings/submodule.h"
#include "netlift/tensor.h"

// The only user of NumPy's C API, which is several times quicker than the buffer protocol.
namespace netlift::python {

/// Called once, at import.
void import_numpy();

/// A NumPy array, and a view of its elements that is valid while the array is held.
struct HeldArray {
  nb::object array;
  Tensor tensor;
};

/// Whatever `numpy.asarray` takes. An aligned array in C order is not copied.
/// Throws an Error, which continues a sentence about the value, unless it holds numbers.
HeldArray hold_array(nb::handle value);

/// The number of axes of a NumPy array; -1 for anything else.
int array_rank(nb::handle value);

/// An array with the elements of a tensor that nobody else will write.
/// NumPy has no bfloat16, so that becomes float32.
nb::object array_of(const Tensor& tensor);

/// The dtype that `array_of` gives.
nb::object numpy_dtype(DType dtype);

}  // namespace netlift::python
