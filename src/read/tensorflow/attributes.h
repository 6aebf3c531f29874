#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

/// Reads a node's attributes, and keeps track of those that nothing has read.
/// Files leave out an attribute that has its default, so one with no `fallback` is required.
class Attributes {
 public:
  using Integers = std::vector<std::int64_t>;

  explicit Attributes(const NodeDef& node) : node_(node), is_read_(node.attributes.size()) {}

  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {});
  /// An integer that says how many outputs or parts there are.
  int count(std::string_view name);
  double real(std::string_view name, std::optional<double> fallback = {});
  bool flag(std::string_view name, bool fallback = false);
  DType dtype(std::string_view name, std::optional<DType> fallback = {});
  /// Unranked if absent.
  Shape shape(std::string_view name);
  Constant tensor(std::string_view name);

  /// The place of the text among `choices`. The first is the default.
  int choice(std::string_view name, std::initializer_list<std::string_view> choices);
  std::string text(std::string_view name);

  /// A list is empty if absent.
  Integers integers(std::string_view name);
  std::vector<double> reals(std::string_view name);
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
std::string settings_of(const NodeDef& node);

}  // namespace netlift::tensorflow
