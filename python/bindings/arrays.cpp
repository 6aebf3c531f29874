#include "bindings/arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <array>

namespace netlift::python {
namespace {

// Smaller outputs are copied: that is quicker than making the objects that would share them.
constexpr std::size_t max_copied_bytes = 16 << 10;

struct NumpyType {
  DType dtype;
  char kind;
  int number;
};

constexpr std::array numpy_types{
    NumpyType{DType::float32, 'f', NPY_FLOAT32}, NumpyType{DType::float64, 'f', NPY_FLOAT64},
    NumpyType{DType::float16, 'f', NPY_FLOAT16}, NumpyType{DType::complex64, 'c', NPY_COMPLEX64},
    NumpyType{DType::int64, 'i', NPY_INT64},     NumpyType{DType::int32, 'i', NPY_INT32},
    NumpyType{DType::int16, 'i', NPY_INT16},     NumpyType{DType::int8, 'i', NPY_INT8},
    NumpyType{DType::uint64, 'u', NPY_UINT64},   NumpyType{DType::uint32, 'u', NPY_UINT32},
    NumpyType{DType::uint16, 'u', NPY_UINT16},   NumpyType{DType::uint8, 'u', NPY_UINT8},
    NumpyType{DType::boolean, 'b', NPY_BOOL}};

int type_number(DType dtype) {
  const auto* found = std::ranges::find(numpy_types, dtype, &NumpyType::dtype);
  return found == numpy_types.end() ? NPY_FLOAT32 : found->number;
}

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

// Takes ownership of a new reference from the C API, or raises the exception that null stands for.
template <class Object>
nb::object owned(Object* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(reinterpret_cast<PyObject*>(object));
}

// An aligned array in C order and the machine's byte order.
nb::object dense_array(nb::handle value, PyArray_Descr* dtype = nullptr) {
  try {
    constexpr int flags = NPY_ARRAY_IN_ARRAY | NPY_ARRAY_NOTSWAPPED | NPY_ARRAY_FORCECAST;
    return owned(PyArray_CheckFromAny(value.ptr(), dtype, 0, 0, flags, nullptr));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
    fail("is not an array: ", nb::str(error.value()).c_str());
  }
}

// Matches by kind and size, since two type numbers, such as long and long long, may mean one type.
DType dtype_of(nb::handle array) {
  const char kind = PyArray_DESCR(as_array(array))->kind;
  const auto size = static_cast<std::size_t>(PyArray_ITEMSIZE(as_array(array)));
  for (const NumpyType& type : numpy_types) {
    if (type.kind == kind && size_of(type.dtype) == size) return type.dtype;
  }
  // The package ml_dtypes gives NumPy a bfloat16.
  const std::string name = nb::str(nb::handle(nb::getattr(array, "dtype"))).c_str();
  require(name == "bfloat16", "must hold numbers, but its dtype is ", name);
  return DType::bfloat16;
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

BorrowedArray borrow_array(nb::handle value) {
  const bool is_ready = PyArray_Check(value.ptr()) && PyArray_ISCARRAY_RO(as_array(value));
  nb::object array = is_ready ? nb::borrow(value) : dense_array(value);
  if (PyArray_TYPE(as_array(array)) == NPY_COMPLEX128) {
    array = dense_array(array, PyArray_DescrFromType(NPY_COMPLEX64));
  }
  PyArrayObject* dense = as_array(array);
  const npy_intp* sizes = PyArray_DIMS(dense);
  const DType dtype = dtype_of(array);
  try {
    return {array, Tensor::view(dtype, {sizes, sizes + PyArray_NDIM(dense)}, PyArray_DATA(dense))};
  } catch (const Error& error) {
    fail("is too large: ", error);
  }
}

const char* input_name(const Model& model, nb::handle key) {
  const char* name = nb::isinstance<nb::str>(key) ? nb::borrow<nb::str>(key).c_str() : nullptr;
  if (name != nullptr) return name;
  fail(model.name(), ": an input's name must be a str, not ", nb::repr(key).c_str());
}

BorrowedInputs::BorrowedInputs(const Model& model, nb::handle mapping) {
  const nb::handle dict_type(reinterpret_cast<PyObject*>(&PyDict_Type));
  const auto by_name = nb::borrow<nb::dict>(nb::isinstance<nb::dict>(mapping) ? nb::borrow(mapping)
                                                                              : dict_type(mapping));
  for (const auto [key, value] : by_name) {
    const char* name = input_name(model, key);
    auto [array, tensor] = borrow_input(model, name, value);
    arrays.push_back(std::move(array));
    tensors.push_back({name, std::move(tensor)});
  }
}

int array_rank(nb::handle value) {
  return PyArray_Check(value.ptr()) ? PyArray_NDIM(as_array(value)) : -1;
}

nb::object to_numpy(const Tensor& tensor) {
  if (!tensor) return nb::none();
  Tensor source = tensor.dtype() == DType::bfloat16 ? tensor.cast(DType::float32) : tensor;
  std::array<npy_intp, Tensor::max_rank> sizes{};
  std::ranges::copy(source.shape(), sizes.begin());
  const int type = type_number(source.dtype());
  if (source.bytes().size() <= max_copied_bytes) {
    nb::object array = owned(PyArray_SimpleNew(source.rank(), sizes.data(), type));
    std::ranges::copy(source.bytes(), static_cast<std::byte*>(PyArray_DATA(as_array(array))));
    return array;
  }
  nb::object array =
      owned(PyArray_SimpleNewFromData(source.rank(), sizes.data(), type, source.bytes().data()));
  nb::capsule owner(new Tensor(source),
                    [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  if (PyArray_SetBaseObject(as_array(array), owner.release().ptr()) < 0) throw nb::python_error();
  return array;
}

nb::object numpy_dtype(DType dtype) { return owned(PyArray_DescrFromType(type_number(dtype))); }

}  // namespace netlift::python
