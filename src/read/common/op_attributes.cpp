#include "read/common/op_attributes.h"

#include <algorithm>

#include "base/fail.h"
#include "read/common/names.h"
#include "tensor/elements.h"

namespace netlift {
namespace {

std::vector<double> doubles_of(const Tensor& tensor) {
  const Tensor wide = tensor.cast(DType::float64);
  return {wide.values<double>().begin(), wide.values<double>().end()};
}

template <class T>
T only_number(const std::vector<T>& numbers) {
  require(numbers.size() == 1, "expected one number but found ", numbers.size());
  return numbers[0];
}

bool is_off(const OpAttribute& attribute, double off) {
  if (const auto* text = std::get_if<std::string>(&attribute)) return text->empty();
  const auto* numbers = std::get_if<Tensor>(&attribute);
  return numbers != nullptr && std::ranges::count(doubles_of(*numbers), off) == numbers->size();
}

}  // namespace

const Tensor& OpAttributeView::tensor() const {
  require(std::holds_alternative<Tensor>(*attribute), "expected numbers");
  return std::get<Tensor>(*attribute);
}

const std::string& OpAttributeView::string() const {
  require(std::holds_alternative<std::string>(*attribute), "expected text");
  return std::get<std::string>(*attribute);
}

std::vector<double> OpAttributeView::numbers() const { return doubles_of(tensor()); }

std::vector<std::int64_t> OpAttributeView::integers() const {
  const Tensor whole = tensor().cast(DType::int64);
  require(doubles_of(whole) == numbers(), "expected whole numbers");
  return integers_of(whole);
}

double OpAttributeView::number() const { return only_number(numbers()); }

std::int64_t OpAttributeView::integer() const { return only_number(integers()); }

OpAttributes::OpAttributes(const OpAttributeMap& attributes) : attributes_(attributes) {
  for (const auto& [name, attribute] : attributes) set(name, {&attribute});
}

bool OpAttributes::is_text(std::string_view names) {
  const OpAttributeView view = (*this)[names];
  return view && std::holds_alternative<std::string>(*view.attribute);
}

void OpAttributes::ignore_if_off(std::string_view names, double off) {
  for (const std::string_view name : split_names(names)) {
    const auto found = attributes_.find(name);
    if (found != attributes_.end() && is_off(found->second, off)) ignore(name);
  }
}

}  // namespace netlift
