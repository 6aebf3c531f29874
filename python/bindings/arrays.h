#pragma once

#include <vector>

#include "base/fail.h"
#include "bindings/submodule.h"
#include "netlift/model.h"
#include "netlift/results.h"

// Tensors to and from NumPy arrays. Only arrays.cpp uses NumPy's C API, which is several times
// quicker than the buffer protocol.
namespace netlift::python {

/// Called once, at import.
void import_numpy();

/// A tensor that views a NumPy array's elements, and the reference that keeps those alive.
struct BorrowedArray {
  nb::object array;
  Tensor tensor;
};

/// Takes whatever `numpy.asarray` does. An aligned array in C order is not copied. If the value is
/// no array of numbers, the error's message has no subject, as in "is not an array".
BorrowedArray borrow_array(nb::handle value);

/// The same, with the subject for that message, in parts as `fail` takes them.
template <class... Parts>
BorrowedArray borrow_array(nb::handle value, const Parts&... subject) {
  try {
    return borrow_array(value);
  } catch (const Error& error) {
    fail(subject..., ' ', error);
  }
}

inline BorrowedArray borrow_input(const Model& model, std::string_view name, nb::handle value) {
  return borrow_array(value, model.name(), ": input \"", name, '"');
}

/// The text of a key in a mapping of inputs. Fails unless the key is a str.
const char* input_name(const Model& model, nb::handle key);

/// A mapping from input names to arrays, as tensors. It holds a reference to each array, since
/// another thread may change the mapping while the GIL is released.
struct BorrowedInputs {
  BorrowedInputs(const Model& model, nb::handle mapping);

  std::vector<nb::object> arrays;
  std::vector<NamedTensor> tensors;
};

/// The number of axes of a NumPy array; -1 for anything else.
int array_rank(nb::handle value);

/// The array may share the tensor's memory, so nothing else may write to the tensor afterwards.
/// NumPy has no bfloat16, so that becomes float32. An empty handle becomes None.
nb::object to_numpy(const Tensor& tensor);

/// The dtype that `to_numpy` gives.
nb::object numpy_dtype(DType dtype);

}  // namespace netlift::python
