#include "tools/store/scoring/numbers.h"

#include <algorithm>
#include <utility>

#include "tensor/elements.h"

namespace netlift::store {
namespace {

template <class Element>
Tensor filled_with(std::span<const ExactNumber> numbers, const std::vector<std::int64_t>& shape) {
  Tensor tensor = Tensor::uninitialized(dtype_of<Element>(), shape);
  const std::span<Element> elements = tensor.values<Element>();
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const ExactNumber number = numbers[index];
    if constexpr (std::integral<Element>) {
      using Range = std::numeric_limits<Element>;
      require(number >= Range::min() && number <= Range::max() && number == std::trunc(number),
              "the input takes integers, and converting would change element ", index, " (",
              double(number), ")");
    }
    elements[index] = static_cast<Element>(number);
  }
  return tensor;
}

}  // namespace

DType dtype_of_input(const Model& model, std::string_view name) {
  const std::vector<TensorInfo>& inputs = model.inputs();
  const auto input =
      name.empty() ? inputs.begin() : std::ranges::find(inputs, name, &TensorInfo::name);
  return input == inputs.end() ? DType::float64 : input->dtype;
}

Tensor tensor_of_numbers(std::span<const ExactNumber> numbers,
                         const std::vector<std::int64_t>& shape, DType wanted) {
  if (takes_fractions(wanted)) return filled_with<double>(numbers, shape);
  return wanted == DType::uint64 ? filled_with<std::uint64_t>(numbers, shape)
                                 : filled_with<std::int64_t>(numbers, shape);
}

void require_unrounded(const Tensor& floats) {
  if (floats.dtype() == DType::float32) {
    for (const float value : floats.values<float>()) require_unrounded(value);
  } else if (floats.dtype() == DType::float64) {
    for (const double value : floats.values<double>()) require_unrounded(value);
  }
}

}  // namespace netlift::store
