#include "postgres/arrays.h"

#include "tensor/elements.h"

namespace netlift::postgres {
namespace {

DType dtype_for(Oid element) {
  switch (element) {
    case FLOAT4OID: return DType::float32;
    case FLOAT8OID: return DType::float64;
    case INT2OID: return DType::int16;
    case INT4OID: return DType::int32;
    case INT8OID: return DType::int64;
    default: fail("the input is not an array of numbers");
  }
}

Tensor as_reals(const Tensor& tensor) {
  require(tensor.dtype() != DType::complex64, "the output is complex, which real[] cannot hold");
  Tensor reals = tensor.cast(DType::float32);
  const ElementReader<double> exact(tensor);
  const double largest = is_float(tensor.dtype()) ? std::numeric_limits<float>::max() : 1 << 24;
  for (std::int64_t index = 0; index < tensor.size(); ++index) {
    require(!std::isfinite(exact[index]) || std::abs(exact[index]) <= largest, "the output holds ",
            exact[index], ", which real[] would round; use the jsonb form");
  }
  return reals;
}

// On x86-64 and Arm64 Linux a long double holds every 64-bit integer, where a double has 53 bits.
template <class Element>
Tensor exactly_as(const std::vector<long double>& numbers, const std::vector<std::int64_t>& shape) {
  Tensor tensor = Tensor::uninitialized(dtype_of<Element>(), shape);
  using Range = std::numeric_limits<Element>;
  for (std::size_t index = 0; Element & element : tensor.values<Element>()) {
    const long double number = numbers[index];
    require(!Range::is_integer ||
                (number >= Range::min() && number <= Range::max() && number == std::trunc(number)),
            "the input takes integers, and converting would change element ", index++, " (",
            double(number), ")");
    element = static_cast<Element>(number);
  }
  return tensor;
}

}  // namespace

// A small array is stored with a one-byte header and no alignment. DatumGetArrayTypeP would copy it
// to align it, which is a large part of a row's cost with a small model, so the fields are read
// with memcpy instead.
SqlArray::SqlArray(Datum array) {
  const char* body = bytes_in(array).data();
  const auto at = [&](std::size_t offset) { return body + (offset - VARHDRSZ); };
  ArrayType head;
  std::memcpy(&head.ndim, body, sizeof head - VARHDRSZ);
  dtype_ = dtype_for(head.elemtype);
  rank_ = head.ndim;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    int size = 0;
    std::memcpy(&size, at(sizeof head + axis * sizeof size), sizeof size);
    sizes_[axis] = size;
  }
  elements_ = at(ARR_DATA_OFFSET(&head));
  // An empty array has no axes.
  if (rank_ == 0) sizes_[rank_++] = 0;
  if (!ARR_HASNULL(&head)) return;
  require(!in_server([&] { return array_contains_nulls(DatumGetArrayTypeP(array)); }),
          "the input array holds a NULL");
}

Tensor tensor_of_numerics(Datum array, DType wanted) {
  Datum* elements = nullptr;
  int count = 0;
  ArrayType* whole = in_server([&] { return DatumGetArrayTypeP(array); });
  require(!array_contains_nulls(whole), "the input array holds a NULL");
  in_server([&] {
    deconstruct_array(whole, NUMERICOID, -1, false, TYPALIGN_INT, &elements, nullptr, &count);
  });
  std::vector<long double> numbers(count);
  in_server([&] {
    for (int index = 0; index < count; ++index) {
      const Datum element = elements[index];
      numbers[index] =
          store::takes_fractions(wanted)
              ? DatumGetFloat8(DirectFunctionCall1(numeric_float8, element))
              : std::strtold(DatumGetCString(DirectFunctionCall1(numeric_out, element)), nullptr);
    }
  });
  std::vector<std::int64_t> shape(ARR_DIMS(whole), ARR_DIMS(whole) + ARR_NDIM(whole));
  if (shape.empty()) shape = {0};
  if (store::takes_fractions(wanted)) return exactly_as<double>(numbers, shape);
  return wanted == DType::uint64 ? exactly_as<std::uint64_t>(numbers, shape)
                                 : exactly_as<std::int64_t>(numbers, shape);
}

Datum real_array_of(const Tensor& tensor, std::span<const std::int64_t> shape) {
  if (tensor.dtype() != DType::float32) return real_array_of(as_reals(tensor), shape);
  static constexpr std::array<std::int64_t, 1> one{1};
  if (shape.empty()) shape = one;
  if (tensor.size() == 0) shape = {};
  require(shape.size() <= MAXDIM, "the output has ", shape.size(), " axes, and an array at most ",
          MAXDIM, "; use the jsonb form");
  const std::size_t header = ARR_OVERHEAD_NONULLS(shape.size());
  const std::span<const std::byte> elements = tensor.bytes();
  auto* array =
      static_cast<ArrayType*>(in_server([&] { return palloc(header + elements.size()); }));
  *array = {.ndim = static_cast<int>(shape.size()), .elemtype = FLOAT4OID};
  SET_VARSIZE(array, header + elements.size());
  std::ranges::copy(shape, ARR_DIMS(array));
  std::fill_n(ARR_LBOUND(array), shape.size(), 1);
  std::ranges::copy(elements, reinterpret_cast<std::byte*>(ARR_DATA_PTR(array)));
  return PointerGetDatum(array);
}

}  // namespace netlift::postgres
