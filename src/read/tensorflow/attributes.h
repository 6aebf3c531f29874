#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

/// Reads a node's attributes, and records which were read. A file may omit an attribute that has
/// its default value, which the caller passes as `fallback`. Without one the attribute is required.
class AttributeReader {
 public:
  using Integers = std::vector<std::int64_t>;

  explicit AttributeReader(const NodeDef& node) : node_(node), is_read_(node.attributes.size()) {}

  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {});
  /// A positive integer that is small enough to be a number of outputs.
  int count(std::string_view name);
  double number(std::string_view name, std::optional<double> fallback = {});
  bool flag(std::string_view name, bool fallback = false);
  DType dtype(std::string_view name, std::optional<DType> fallback = {});
  /// Unranked if absent.
  Shape shape(std::string_view name);
  Constant tensor(std::string_view name);

  /// The index of a string attribute's value in `choices`. The first is the default.
  int choice(std::string_view name, std::initializer_list<std::string_view> choices);
  std::string string(std::string_view name);

  /// A list is empty if absent.
  Integers integers(std::string_view name);
  std::vector<double> numbers(std::string_view name);
  std::vector<std::string> functions(std::string_view name);

  /// For attributes that cannot change the result.
  void ignore(std::initializer_list<std::string_view> names);
  /// Fails if an attribute that may matter has not been read.
  void require_all_read() const;

 private:
  const Attribute* find(std::string_view name, Attribute::Kind kind, bool is_list);
  const Attribute& get(std::string_view name, Attribute::Kind kind);

  const NodeDef& node_;
  std::vector<bool> is_read_;
};

/// The node's attributes as one JSON object, without the values of tensors.
std::string attributes_json(const NodeDef& node);

}  // namespace netlift::tensorflow
