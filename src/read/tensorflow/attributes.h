#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/common/settings.h"
#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

/// One attribute, for Settings. Attributes are typed, so each conversion accepts one type.
class AttributeView {
 public:
  explicit AttributeView(const Attribute* value = nullptr) : value_(value) {}
  explicit operator bool() const { return value_ != nullptr; }

  bool boolean() const { return one(Kind::flag).integers[0] != 0; }
  std::int64_t integer() const { return one(Kind::integer).integers[0]; }
  float number() const { return static_cast<float>(one(Kind::real).reals[0]); }
  std::string string() const { return one(Kind::text).texts[0]; }
  std::vector<std::int64_t> integers() const { return list(Kind::integer).integers; }
  std::vector<double> numbers() const { return list(Kind::real).reals; }
  DType dtype() const;
  Shape shape() const { return one(Kind::shape).shapes[0]; }
  Constant tensor() const;
  /// The names of one function or of a list of them.
  std::vector<std::string> functions() const;

 private:
  using Kind = Attribute::Kind;
  const Attribute& one(Kind kind) const;
  const Attribute& list(Kind kind) const;

  const Attribute* value_;
};

/// A node's attributes. A file may omit an attribute that has its default value, which the caller
/// passes as `fallback`. Without one the attribute is required.
class NodeAttributes : public Settings<AttributeView> {
 public:
  explicit NodeAttributes(const NodeDef& node);

  /// A positive integer that is small enough to be a number of outputs.
  int count(std::string_view name);
  DType dtype(std::string_view name, std::optional<DType> fallback = {}) {
    return get(name, &AttributeView::dtype, fallback);
  }
  /// Unranked if absent.
  Shape shape(std::string_view name) { return get(name, &AttributeView::shape, Shape::unranked()); }
};

/// True for an attribute that cannot change the result of any op, and so need not be read.
bool is_redundant(std::string_view name, const AttributeView& value);

/// The node's attributes as one JSON object, without the values of tensors.
std::string attributes_json(const NodeDef& node);

}  // namespace netlift::tensorflow
