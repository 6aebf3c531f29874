#pragma once

#include <cmath>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "io/json/json.h"

namespace netlift::cli {

/// The text of one JSON value, in ASCII. Reports are only ever written, so they need no tree.
class Json {
 public:
  using Members = std::vector<std::pair<std::string, Json>>;

  /// null.
  Json() = default;
  Json(const std::string& value) : text_(io::json_string(value)) {}
  Json(std::same_as<bool> auto value) : text_(value ? "true" : "false") {}
  Json(std::signed_integral auto value) : text_(text(value)) {}
  Json(double value) : text_(std::isfinite(value) ? text(value) : "null") {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <class T>
  Json(const std::vector<T>& values) : Json(list(values, [](const T& value) { return value; })) {}

  /// A list of `describe(item)` for each item.
  template <class Items, class Describe>
  static Json list(const Items& items, const Describe& describe) {
    std::string body;
    for (const auto& item : items) body += (body.empty() ? "" : ", ") + Json(describe(item)).text_;
    return verbatim(text('[', body, ']'));
  }
  static Json object(const Members& members);
  /// Text that is already JSON.
  static Json verbatim(std::string json);

  /// Writes it on standard output.
  void print() const;

 private:
  std::string text_ = "null";
};

}  // namespace netlift::cli
