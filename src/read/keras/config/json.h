#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace netlift::keras {

/// A view of one value in a JsonDocument, or of none. It sees through the objects in which Keras
/// wraps tuples and arrays. Views compare by identity.
class Json {
 public:
  Json() = default;

  /// False if there is no value, but true for null.
  bool exists() const { return value_ != nullptr; }
  /// True if there is a value and it is not null.
  explicit operator bool() const;
  bool is_list() const;
  bool is_object() const;
  bool is_string() const;
  bool is_boolean() const;
  bool is_integer() const;
  bool is_number() const;
  bool is(std::string_view string) const;

  /// A member or an item; no value if there is none such.
  Json operator[](std::string_view key) const;
  Json at(std::size_t index) const;
  /// The number of a list's items, and 0 for anything else.
  std::size_t size() const;
  /// A list's items, or an object's values in the order of their keys, as Keras flattens them.
  std::vector<Json> items() const;
  std::vector<std::pair<std::string, Json>> members() const;
  /// The first member of this name at any depth.
  Json search(std::string_view key) const;

  /// These fail on a value of another kind.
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
  /// The object that the value was found in, if Keras wrapped it.
  const nlohmann::json* wrapper_ = nullptr;
};

/// The value, cut short for a message.
std::string to_string(const Json& json);

/// JSON as Python writes it, so NaN and Infinity are numbers.
class JsonDocument {
 public:
  /// Bounds every recursion over a model, nested models included.
  static constexpr int max_depth = 200;

  explicit JsonDocument(std::string_view source);
  Json root() const { return Json(*root_); }

 private:
  std::shared_ptr<const nlohmann::json> root_;
};

}  // namespace netlift::keras
