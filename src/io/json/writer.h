#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "netlift/results.h"

// Every front end writes its tensors and reports as JSON with this file.
namespace netlift::io {

enum class JsonStyle : std::uint8_t {
  /// One line of ASCII, with a space after each comma and colon.
  spaced,
  /// The same, but each member of an object starts a line.
  multiline,
  /// No spaces, and text stays UTF-8. SQLite writes JSON so, and before 3.45 its path expressions
  /// do not find a key that is written with escapes.
  compact,
};

/// The text of one JSON value. Values are only composed and written out, so no tree is kept.
/// JSON has no NaN or infinity, so they become null.
class Json {
 public:
  using Members = std::vector<std::pair<std::string, Json>>;

  /// null.
  Json() = default;
  /// A byte that is not UTF-8 becomes U+FFFD.
  Json(const std::string& value, JsonStyle style = JsonStyle::spaced);
  Json(double value);
  Json(std::same_as<bool> auto value) : text_(value ? "true" : "false") {}
  Json(std::signed_integral auto value) : text_(std::to_string(value)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <class T>
  Json(const std::vector<T>& values) : Json(list(values, [](const T& value) { return value; })) {}

  /// A list of `describe(item)` for each item.
  template <class Items, class Describe>
  static Json list(const Items& items, const Describe& describe,
                   JsonStyle style = JsonStyle::spaced) {
    std::string json = "[";
    for (const auto& item : items) {
      json.append(json.size() > 1 ? comma(style) : "").append(Json(describe(item)).text_);
    }
    return verbatim(std::move(json) + ']');
  }
  static Json object(const Members& members, JsonStyle style = JsonStyle::spaced);

  /// Nested lists, with every digit of an integer and the shortest digits that identify a float.
  /// A complex number is a pair.
  static Json tensor(const Tensor& values, JsonStyle style = JsonStyle::spaced) {
    return tensor(values, values.shape(), style);
  }
  /// The same, with the elements nested as in `shape`, which must hold as many as `values` has.
  static Json tensor(const Tensor& values, std::span<const std::int64_t> shape, JsonStyle style);
  /// An object of tensors by name.
  static Json tensors(std::span<const NamedTensor> tensors, JsonStyle style = JsonStyle::spaced);

  /// Text that is already JSON.
  static Json verbatim(std::string json);

  const std::string& str() const& { return text_; }
  std::string str() && { return std::move(text_); }

 private:
  static std::string_view comma(JsonStyle style) {
    return style == JsonStyle::compact ? "," : ", ";
  }

  std::string text_ = "null";
};

}  // namespace netlift::io
