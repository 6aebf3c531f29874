#include "tensor/elements.h"

#include <cmath>
#include <limits>

#include "base/fail.h"

namespace netlift {
namespace {

template <class T>
constexpr bool is_half = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;
template <class T>
constexpr bool is_complex = std::is_same_v<T, Complex> || std::is_same_v<T, std::complex<float>>;

template <class To>
To saturate(double value) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return static_cast<To>(value);
}

template <class To, class From>
To convert_one(From value) {
  if constexpr (is_half<From>) {
    return convert_one<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (is_complex<From> && is_complex<To>) {
    return To(value);
  } else if constexpr (is_complex<From>) {
    return convert_one<To>(value.real());
  } else if constexpr (is_complex<To>) {
    return To(static_cast<typename To::value_type>(value));
  } else if constexpr (is_half<To>) {
    return To(static_cast<double>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return saturate<To>(value);
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  }
}

template <class Stored, class Wide>
Wide load(const void* data, std::int64_t index) {
  // A bool in a file can be any byte, and reading one that is not 0 or 1 as bool is undefined.
  if constexpr (std::is_same_v<Stored, bool>) {
    return convert_one<Wide>(static_cast<const std::uint8_t*>(data)[index] != 0);
  } else {
    return convert_one<Wide>(static_cast<const Stored*>(data)[index]);
  }
}

template <class Stored, class Wide>
void store(void* data, std::int64_t index, Wide value) {
  static_cast<Stored*>(data)[index] = convert_one<Stored>(value);
}

template <class Action>
auto with_stored_type(DType dtype, Action action) {
  switch (dtype) {
    case DType::float32: return action(float{});
    case DType::float16: return action(Float16{});
    case DType::bfloat16: return action(BFloat16{});
    case DType::float64: return action(double{});
    case DType::complex64: return action(std::complex<float>{});
    case DType::int8: return action(std::int8_t{});
    case DType::int16: return action(std::int16_t{});
    case DType::int32: return action(std::int32_t{});
    case DType::int64: return action(std::int64_t{});
    case DType::uint8: return action(std::uint8_t{});
    case DType::uint16: return action(std::uint16_t{});
    case DType::uint32: return action(std::uint32_t{});
    case DType::uint64: return action(std::uint64_t{});
    case DType::boolean: return action(bool{});
    case DType::list: break;
  }
  fail("a ", dtype, " holds no numbers");
}

}  // namespace

template <class Wide>
ElementReader<Wide>::ElementReader(const Tensor& tensor)
    : data_(tensor.bytes().data()),
      load_(with_stored_type(tensor.dtype(), []<class T>(T) { return &load<T, Wide>; })) {}

template <class Wide>
ElementWriter<Wide>::ElementWriter(Tensor& tensor)
    : data_(tensor.bytes().data()),
      store_(with_stored_type(tensor.dtype(), []<class T>(T) { return &store<T, Wide>; })) {}

template class ElementReader<double>;
template class ElementReader<Complex>;
template class ElementReader<std::int64_t>;
template class ElementReader<std::uint64_t>;
template class ElementWriter<double>;
template class ElementWriter<Complex>;
template class ElementWriter<std::int64_t>;
template class ElementWriter<std::uint64_t>;

void convert(const Tensor& from, Tensor& to) {
  if (from.dtype() == to.dtype()) {
    std::copy(from.bytes().begin(), from.bytes().end(), to.bytes().begin());
    return;
  }
  with_wide_type(from.dtype(), [&]<class Wide>(Wide) {
    const ElementReader<Wide> source(from);
    const ElementWriter<Wide> target(to);
    for (std::int64_t index = 0; index < from.size(); ++index) target.set(index, source[index]);
  });
}

Tensor filled(DType dtype, std::vector<std::int64_t> shape, double value) {
  Tensor tensor = Tensor::uninitialized(dtype, std::move(shape));
  const ElementWriter<double> target(tensor);
  for (std::int64_t index = 0; index < tensor.size(); ++index) target.set(index, value);
  return tensor;
}

std::vector<std::int64_t> integers_of(const Tensor& tensor) {
  require(is_integer(tensor.dtype()), "expected integers but found ", tensor.dtype());
  const ElementReader<std::int64_t> source(tensor);
  std::vector<std::int64_t> result(tensor.size());
  for (std::int64_t index = 0; index < tensor.size(); ++index) result[index] = source[index];
  return result;
}

}  // namespace netlift
