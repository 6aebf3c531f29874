#include "graph/fact.h"

#include "base/fail.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift {

Fact Fact::of(const Constant& constant) {
  if (constant.dtype() == DType::list) return {DType::list, Shape::unranked()};
  Fact fact{constant.dtype(), constant.shape(), constant};
  // A uint64 may not fit a Dim.
  if (is_integer(fact.dtype) && fact.dtype != DType::uint64 && constant.has_values() &&
      product(constant.shape()) <= max_traced_elements) {
    const std::vector<std::int64_t> values = integers_of(constant.tensor());
    fact.elements.emplace(values.begin(), values.end());
  }
  return fact;
}

std::vector<Dim> Fact::dims() const {
  require(is_integer(dtype), "expected integer sizes but found ", dtype);
  if (elements) return *elements;
  const std::int64_t count = shape.size().number();
  require(count <= max_traced_elements, "expected a few sizes but found ", count);
  return std::vector<Dim>(count, Dim::unknown());
}

std::optional<std::vector<std::int64_t>> Fact::integers() const {
  if (!is_integer(dtype) || !constant.has_values()) return std::nullopt;
  return integers_of(constant.tensor());
}

std::optional<double> Fact::scalar() const {
  if (!constant.has_values() || product(constant.shape()) != 1 || dtype == DType::complex64) {
    return std::nullopt;
  }
  return ElementReader<double>(constant.tensor())[0];
}

const Fact& Facts::operator[](int index) const {
  require(has(index), "input ", index, " is missing");
  return *facts_[index];
}

}  // namespace netlift
