#include "read/keras/config/json.h"

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "tensor/elementwise.h"

namespace netlift::keras {
namespace {

using Raw = nlohmann::json;

constexpr std::pair<std::string_view, double> special_numbers[] = {
    {"NaN", std::numeric_limits<double>::quiet_NaN()},
    {"Infinity", infinity},
    {"-Infinity", -infinity}};

// Turns Python's NaN and Infinity, which JSON lacks, into strings so that the parser accepts them.
// Also checks the depth of nesting.
std::string quote_special_numbers(std::string_view source) {
  std::string result;
  result.reserve(source.size());
  bool in_string = false;
  int depth = 0;
  for (std::size_t at = 0; at < source.size();) {
    const char letter = source[at];
    std::size_t length = in_string && letter == '\\' ? 2 : 1;
    std::string_view quote;
    if (letter == '"') in_string = !in_string;
    if (!in_string) {
      depth += int(letter == '[' || letter == '{') - int(letter == ']' || letter == '}');
      require(depth <= JsonDocument::max_depth, ErrorKind::limit, "the JSON is nested more than ",
              JsonDocument::max_depth, " deep");
      for (const auto& [word, number] : special_numbers) {
        if (letter != word[0] || !source.substr(at).starts_with(word)) continue;
        length = word.size();
        quote = "\"";
      }
    }
    result.append(quote).append(source.substr(at, length)).append(quote);
    at += length;
  }
  return result;
}

const Raw* member(const Raw* object, std::string_view key) {
  if (object == nullptr || !object->is_object()) return nullptr;
  const auto found = object->find(key);
  return found == object->end() ? nullptr : &*found;
}

bool holds(const Raw* value, std::string_view string) {
  return value != nullptr && value->is_string() && value->get_ref<const std::string&>() == string;
}

// The tuple or array inside one of Keras's wrapper objects, or null if the value is no wrapper.
const Raw* wrapped_in(const Raw& value) {
  if (holds(member(&value, "type"), "ndarray")) return member(&value, "value");
  const Raw* type = member(&value, "class_name");
  for (const std::string_view wrapper : {"__tuple__", "__numpy__", "__tensor__", "TensorShape"}) {
    if (!holds(type, wrapper)) continue;
    const Raw* items = member(&value, "items");
    return items != nullptr ? items : member(member(&value, "config"), "value");
  }
  return nullptr;
}

}  // namespace

Json::Json(const Raw& value) {
  const Raw* inner = wrapped_in(value);
  value_ = inner != nullptr ? inner : &value;
  if (inner != nullptr) wrapper_ = &value;
}

Json::operator bool() const { return exists() && !value_->is_null(); }
bool Json::is_list() const { return exists() && value_->is_array(); }
bool Json::is_object() const { return exists() && value_->is_object(); }
bool Json::is_string() const { return exists() && value_->is_string(); }
bool Json::is_boolean() const { return exists() && value_->is_boolean(); }
bool Json::is_integer() const { return exists() && value_->is_number_integer(); }
bool Json::is(std::string_view string) const { return holds(value_, string); }

bool Json::is_number() const {
  for (const auto& [word, number] : special_numbers) {
    if (is(word)) return true;
  }
  return exists() && value_->is_number();
}

Json Json::operator[](std::string_view key) const {
  const Raw* found = member(value_, key);
  return found != nullptr ? Json(*found) : Json();
}

Json Json::at(std::size_t index) const { return index < size() ? Json((*value_)[index]) : Json(); }

std::size_t Json::size() const { return is_list() ? value_->size() : 0; }

std::vector<Json> Json::items() const {
  std::vector<Json> result;
  if (!is_list() && !is_object()) return result;
  for (const Raw& item : *value_) result.push_back(Json(item));
  return result;
}

std::vector<std::pair<std::string, Json>> Json::members() const {
  std::vector<std::pair<std::string, Json>> result;
  if (!is_object()) return result;
  for (auto at = value_->begin(); at != value_->end(); ++at) {
    result.emplace_back(at.key(), Json(at.value()));
  }
  return result;
}

Json Json::search(std::string_view key) const {
  if (const Json own = (*this)[key]) return own;
  for (const Json item : items()) {
    if (const Json found = item.search(key)) return found;
  }
  return {};
}

bool Json::boolean() const {
  if (is_integer()) return integer() != 0;
  require(is_boolean(), "expected true or false but found ", *this);
  return value_->get<bool>();
}

std::int64_t Json::integer() const {
  if (is_integer()) {
    require(!value_->is_number_unsigned() || value_->get<std::uint64_t>() <= INT64_MAX, *this,
            " is too large");
    return value_->get<std::int64_t>();
  }
  // The JSON form of a protocol buffer, as in a TensorFlowOpLayer, writes 64-bit integers as
  // strings.
  if (is_string()) {
    std::int64_t result = 0;
    const char* end = string().data() + string().size();
    const auto [stop, error] = std::from_chars(string().data(), end, result);
    if (stop == end && error == std::errc()) return result;
  }
  require(is_number() && std::abs(number()) < 0x1p53 && number() == std::floor(number()),
          "expected an integer but found ", *this);
  return static_cast<std::int64_t>(number());
}

double Json::number() const {
  for (const auto& [word, number] : special_numbers) {
    if (is(word)) return number;
  }
  if (is_boolean()) return boolean() ? 1 : 0;
  require(is_number(), "expected a number but found ", *this);
  return value_->get<double>();
}

const std::string& Json::string() const {
  require(is_string(), "expected a string but found ", *this);
  return value_->get_ref<const std::string&>();
}

std::vector<std::int64_t> Json::integers() const {
  if (!is_list()) return {integer()};
  std::vector<std::int64_t> result;
  for (const Json item : items()) result.push_back(item.integer());
  return result;
}

std::string Json::array_dtype() const {
  const Raw* dtype = member(member(wrapper_, "config"), "dtype");
  return dtype != nullptr && dtype->is_string() ? dtype->get<std::string>() : "";
}

std::string Json::string_or(std::string_view fallback) const {
  return is_string() ? string() : std::string(fallback);
}

std::string Json::dump() const { return exists() ? value_->dump() : "null"; }

std::string to_string(const Json& json) {
  constexpr std::size_t longest = 60;
  if (!json.exists()) return "nothing";
  std::string whole = json.dump();
  if (whole.size() <= longest) return whole;
  std::size_t end = longest;
  while ((whole[end] & 0xC0) == 0x80) --end;  // Not within a UTF-8 sequence.
  return whole.substr(0, end) + "...";
}

bool is_marked_constant(Json argument) { return argument.at(0).is("_CONSTANT_VALUE"); }

Json unmarked(Json argument) { return is_marked_constant(argument) ? argument.at(2) : argument; }

JsonDocument::JsonDocument(std::string_view source) {
  try {
    root_ = std::make_shared<const Raw>(Raw::parse(quote_special_numbers(source)));
  } catch (const Raw::exception& error) {
    const std::string_view message = error.what();
    fail("the JSON is damaged: ", message.substr(message.find(']') + 2, 200));
  }
}

}  // namespace netlift::keras
