#include "io/json/reader.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/fail.h"
#include "tensor/elements.h"

namespace netlift::io {
namespace {

using JsonNode = nlohmann::json;

std::string label_in(const JsonNode& entry, const std::string& key) {
  // Keras's imagenet_class_index.json has a WordNet id before each name.
  const JsonNode& label = entry.is_array() && !entry.empty() ? entry.back() : entry;
  if (label.is_number()) return label.dump();
  require(label.is_string(), "class ", key, " has a JSON ", label.type_name(), " for a name");
  return label.get<std::string>();
}

// The index and name of the class that one member of an object stands for.
std::pair<std::uint64_t, std::string> class_in(const std::string& key, const JsonNode& entry) {
  if (entry.is_number_unsigned()) return {entry.get<std::uint64_t>(), key};
  std::uint64_t index = 0;
  const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), index);
  require(error == std::errc() && end == key.data() + key.size(), "the entry \"", key,
          "\" has no class index as its key or its value");
  return {index, label_in(entry, key)};
}

JsonNode parsed(std::string_view content, std::string_view subject) {
  try {
    return JsonNode::parse(content);
  } catch (const JsonNode::exception& error) {
    // The message starts with a code of nlohmann's, such as "[json.exception.parse_error.101]".
    const std::string_view cause = error.what();
    fail(subject, " not valid JSON:", cause.substr(cause.find(']') + 1));
  }
}

// Lists the numbers in nested lists, and checks that they fill a rectangular array.
struct Flattener {
  void collect(const JsonNode& item, std::size_t depth) {
    if (depth == shape.size()) {
      if (!item.is_number() && !item.is_boolean()) {
        fail(item_name(depth), " is a JSON ", item.type_name(), " where a number should be");
      }
      return numbers.push_back(&item);
    }
    if (!item.is_array() || std::ssize(item) != shape[depth]) {
      fail("the inner lists differ in length: ", item_name(depth), " is not a list of ",
           shape[depth], ", as the first one is");
    }
    for (place[depth] = 0; place[depth] < shape[depth]; ++place[depth]) {
      collect(item[place[depth]], depth + 1);
    }
  }

  std::string item_name(std::size_t depth) const {
    return depth == 0 ? "this" : text("the item at ", std::span(place).first(depth));
  }

  std::vector<std::int64_t> shape;
  std::vector<const JsonNode*> numbers;
  // The indices that lead to the current item.
  std::array<std::int64_t, Tensor::max_rank> place{};
};

// A number that is written as "1.0" is whole too, unless it is so large that it may be rounded.
template <class Integer>
bool fits_integer(const JsonNode* item) {
  if (item->is_number_unsigned()) return std::in_range<Integer>(item->get<std::uint64_t>());
  if (item->is_number_integer()) return std::in_range<Integer>(item->get<std::int64_t>());
  if (item->is_boolean()) return true;
  const auto value = item->get<double>();
  return value == std::trunc(value) && std::abs(value) < 0x1p53 &&
         value >= std::numeric_limits<Integer>::min();
}

DType dtype_holding(const std::vector<const JsonNode*>& numbers) {
  if (std::ranges::all_of(numbers, &JsonNode::is_boolean)) return DType::boolean;
  // Floats make the array float64, unless that would round an integer beside them.
  const auto is_past_float64 = [](const JsonNode* item) {
    return item->is_number_integer() && std::abs(item->get<double>()) >= 0x1p53;
  };
  if (std::ranges::any_of(numbers, &JsonNode::is_number_float) &&
      std::ranges::none_of(numbers, is_past_float64)) {
    return DType::float64;
  }
  if (std::ranges::all_of(numbers, fits_integer<std::int64_t>)) return DType::int64;
  return std::ranges::all_of(numbers, fits_integer<std::uint64_t>) ? DType::uint64 : DType::float64;
}

template <class Wide>
void write_numbers(const std::vector<const JsonNode*>& numbers, Tensor& array) {
  const ElementWriter<Wide> target(array);
  for (std::int64_t index = 0; const JsonNode* item : numbers) {
    target.set(index++, item->is_boolean() ? item->get<bool>() : item->get<Wide>());
  }
}

Tensor array_of(const JsonNode& root) {
  // The first item at each depth gives the shape. Bounding the rank also bounds collect's
  // recursion.
  Flattener flattener;
  auto& [shape, numbers, place] = flattener;
  for (const JsonNode* item = &root; item->is_array(); item = &item->front()) {
    require(shape.size() < Tensor::max_rank, "the array has more than ", Tensor::max_rank, " axes");
    shape.push_back(std::ssize(*item));
    if (item->empty()) break;
  }
  numbers.reserve(root.size());
  flattener.collect(root, 0);

  Tensor array = Tensor::uninitialized(dtype_holding(numbers), std::move(shape));
  switch (array.dtype()) {
    case DType::float64: write_numbers<double>(numbers, array); break;
    case DType::uint64: write_numbers<std::uint64_t>(numbers, array); break;
    default: write_numbers<std::int64_t>(numbers, array);
  }
  return array;
}

NamedTensor named_array_of(const std::string& name, const JsonNode& value) {
  require(!name.empty(), "an array's name is empty");
  try {
    return {name, array_of(value)};
  } catch (const Error& error) {
    fail("array \"", name, "\": ", error);
  }
}

}  // namespace

std::vector<NamedTensor> parse_json_arrays(std::string_view content) {
  const JsonNode root = parsed(content, "this is");
  if (!root.is_object()) return {{"", array_of(root)}};
  require(!root.empty(), "the JSON object holds no arrays");
  std::vector<NamedTensor> arrays;
  for (const auto& item : root.items()) arrays.push_back(named_array_of(item.key(), item.value()));
  return arrays;
}

std::optional<std::vector<NamedTensor>> parse_json_row(
    std::string_view content, const std::function<bool(std::string_view name)>& is_ignored) {
  const JsonNode root = parsed(content, "the input is");
  if (root.is_null()) return std::nullopt;
  if (!root.is_object()) return std::vector<NamedTensor>{{"", array_of(root)}};
  std::vector<NamedTensor> arrays;
  for (const auto& item : root.items()) {
    if (is_ignored(item.key())) continue;
    if (item.value().is_null()) return std::nullopt;
    arrays.push_back(named_array_of(item.key(), item.value()));
  }
  return arrays;
}

bool is_utf8(std::string_view text) try {
  return !JsonNode(text).dump().empty();
} catch (const JsonNode::type_error&) {
  return false;
}

bool is_json_collection(std::string_view content) {
  return JsonNode::parse(content, nullptr, false).is_structured();
}

std::vector<std::string> parse_json_labels(std::string_view content) {
  const JsonNode root = parsed(content, "the labels are");
  require(root.is_structured(), "the labels are a JSON ", root.type_name(),
          ", not a list or object");
  std::vector<std::string> labels;
  if (root.is_array()) {
    for (const JsonNode& entry : root) labels.push_back(label_in(entry, text(labels.size())));
    return labels;
  }
  std::map<std::uint64_t, std::string> by_index;
  for (const auto& item : root.items()) {
    const auto [place, is_new] = by_index.insert(class_in(item.key(), item.value()));
    require(is_new, "class ", place->first, " has two names");
  }
  for (const auto& [index, label] : by_index) {
    require(index == labels.size(), "class ", labels.size(), " has no name; classes count from 0");
    labels.push_back(label);
  }
  return labels;
}

}  // namespace netlift::io
