#include "read/common/op_attributes.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text/suggestion.h"
#include "tensor/elements.h"

namespace netlift::oplist {
namespace {

std::vector<double> reals_of(const Tensor& tensor) {
  const Tensor wide = tensor.cast(DType::float64);
  return {wide.values<double>().begin(), wide.values<double>().end()};
}

Integers whole_numbers(const Tensor& tensor, std::string_view names) {
  const Tensor whole = tensor.cast(DType::int64);
  require(reals_of(whole) == reals_of(tensor), "the attribute \"", words_of(names)[0],
          "\" must hold whole numbers");
  return integers_of(whole);
}

bool is_off(const Attributes::Content& content, double off) {
  if (const auto* text = std::get_if<std::string>(&content)) return text->empty();
  const auto* numbers = std::get_if<Tensor>(&content);
  return numbers != nullptr && std::ranges::count(reals_of(*numbers), off) == numbers->size();
}

}  // namespace

std::vector<std::string_view> words_of(std::string_view names) {
  std::vector<std::string_view> words;
  while (!names.empty()) {
    words.push_back(names.substr(0, names.find(' ')));
    names.remove_prefix(std::min(words.back().size() + 1, names.size()));
  }
  return words;
}

bool Attributes::has(std::string_view names) const {
  return std::ranges::any_of(words_of(names),
                             [&](std::string_view name) { return entries_.contains(name); });
}

const Attributes::Content* Attributes::take(std::string_view names) {
  ignore(names);
  for (const std::string_view name : words_of(names)) {
    if (const auto found = entries_.find(name); found != entries_.end()) {
      return &found->second.content;
    }
  }
  return nullptr;
}

bool Attributes::is_text(std::string_view names) {
  const Content* content = take(names);
  return content != nullptr && std::holds_alternative<std::string>(*content);
}

Tensor Attributes::tensor(std::string_view names) {
  const Content* content = take(names);
  if (content == nullptr) return {};
  require(std::holds_alternative<Tensor>(*content), "the attribute \"", words_of(names)[0],
          "\" must hold numbers");
  return std::get<Tensor>(*content);
}

Tensor Attributes::one_number(std::string_view names) {
  Tensor value = tensor(names);
  require(!value || value.size() == 1, "the attribute \"", words_of(names)[0],
          "\" must be one number");
  return value;
}

double Attributes::number(std::string_view names, double fallback) {
  const Tensor value = one_number(names);
  return value ? reals_of(value)[0] : fallback;
}

bool Attributes::flag(std::string_view names, bool fallback) {
  return number(names, fallback ? 1 : 0) != 0;
}

std::int64_t Attributes::integer(std::string_view names, std::int64_t fallback) {
  const Tensor value = one_number(names);
  return value ? whole_numbers(value, names)[0] : fallback;
}

std::int64_t Attributes::integer(std::string_view names) {
  require(has(names), "the attribute \"", words_of(names)[0], "\" is missing");
  return integer(names, 0);
}

std::string Attributes::string(std::string_view names, std::string_view fallback) {
  const Content* content = take(names);
  if (content == nullptr) return std::string(fallback);
  require(std::holds_alternative<std::string>(*content), "the attribute \"", words_of(names)[0],
          "\" must be text");
  return std::get<std::string>(*content);
}

Integers Attributes::integers(std::string_view names, Integers fallback) {
  const Tensor values = tensor(names);
  return values ? whole_numbers(values, names) : std::move(fallback);
}

std::vector<double> Attributes::numbers(std::string_view names) {
  const Tensor values = tensor(names);
  return values ? reals_of(values) : std::vector<double>();
}

void Attributes::ignore(std::string_view names) {
  for (const std::string_view name : words_of(names)) {
    if (const auto found = entries_.find(name); found != entries_.end()) {
      found->second.is_read = true;
    }
  }
}

void Attributes::ignore_while(std::string_view names, double off) {
  for (const std::string_view name : words_of(names)) {
    const auto found = entries_.find(name);
    if (found != entries_.end() && is_off(found->second.content, off)) found->second.is_read = true;
  }
}

void Attributes::require_all_read() const {
  std::vector<std::string> unread;
  for (const auto& [name, entry] : entries_) {
    if (!entry.is_read) unread.push_back(name);
  }
  if (unread.size() == 1) fail("the attribute ", quoted_list(unread), " is not supported");
  if (!unread.empty()) fail("the attributes ", quoted_list(unread), " are not supported");
}

}  // namespace netlift::oplist
