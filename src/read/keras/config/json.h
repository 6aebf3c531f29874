#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace netlift::keras {

/// A view of one value in a JsonDocument. It may be absent, as for a missing member, so lookups can
/// be chained without checks. Keras wraps tuples and arrays in objects such as {"class_name":
/// "__tuple__", ...}, and a view unwraps them. Two views are equal only if they point at the same
/// place in the document.
class Json {
 public:
  Json() = default;

  /// True unless the value is absent. A JSON null exists.
  bool exists() const { return value_ != nullptr; }
  /// True if the value is neither absent nor null.
  explicit operator bool() const;
  bool is_list() const;
  bool is_object() const;
  bool is_string() const;
  bool is_boolean() const;
  bool is_integer() const;
  bool is_number() const;
  bool is(std::string_view string) const;

  /// A member of an object or an item of a list. Absent if there is no such thing.
  Json operator[](std::string_view key) const;
  Json at(std::size_t index) const;
  /// The number of a list's items, and 0 for anything else.
  std::size_t size() const;
  /// A list's items, or an object's values in the order of their keys, as Keras flattens them.
  std::vector<Json> items() const;
  std::vector<std::pair<std::string, Json>> members() const;
  /// The first member of this name at any depth.
  Json search(std::string_view key) const;

  /// These conversions throw if the value has another type.
  bool boolean() const;
  std::int64_t integer() const;
  double number() const;
  const std::string& string() const;
  /// A list of integers, or one integer as a list of one.
  std::vector<std::int64_t> integers() const;

  /// The dtype that the file records for an array or a tensor; empty for plain numbers and lists.
  std::string array_dtype() const;

  std::string string_or(std::string_view fallback) const;
  std::string dump() const;

  auto operator<=>(const Json&) const = default;

 private:
  friend class JsonDocument;
  explicit Json(const nlohmann::json& value);

  const nlohmann::json* value_ = nullptr;
  /// The object that Keras wrapped the value in, or null.
  const nlohmann::json* wrapper_ = nullptr;
};

/// The value as JSON text, truncated for use in a message.
std::string to_string(const Json& json);

/// Keras 2 saves a constant within a call's first argument as ["_CONSTANT_VALUE", -1, value].
bool is_marked_constant(Json argument);
/// The value in such a list. Any other argument is returned as it is.
Json unmarked(Json argument);

/// A parsed document. It accepts NaN and Infinity as numbers, because Python writes them.
class JsonDocument {
 public:
  /// The deepest nesting allowed. It also bounds every recursion over a model's layers.
  static constexpr int max_depth = 200;

  explicit JsonDocument(std::string_view source);
  Json root() const { return Json(*root_); }

 private:
  std::shared_ptr<const nlohmann::json> root_;
};

}  // namespace netlift::keras
