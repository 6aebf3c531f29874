#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/fail.h"
#include "read/onnx/definitions.h"

namespace netlift::onnx {

/// One attribute, for Settings. ONNX's attributes are typed, so each conversion accepts one type.
class AttributeView {
 public:
  explicit AttributeView(const Attribute* value = nullptr) : value_(value) {}
  explicit operator bool() const { return value_ != nullptr; }

  bool boolean() const { return integer() != 0; }
  std::int64_t integer() const { return as<std::int64_t>("an integer"); }
  float number() const { return as<float>("a float"); }
  auto string() const { return as<std::string>("a string"); }
  auto integers() const { return as<std::vector<std::int64_t>>("a list of integers"); }
  auto numbers() const { return as<std::vector<float>>("a list of floats"); }
  auto strings() const { return as<std::vector<std::string>>("a list of strings"); }
  Constant tensor() const { return as<Constant>("a tensor"); }
  const GraphDef* graph() const { return as<std::shared_ptr<const GraphDef>>("a graph").get(); }

 private:
  template <class T>
  const T& as(std::string_view expected) const {
    if (const auto* value = std::get_if<T>(value_)) return *value;
    if (const auto* unsupported = std::get_if<UnsupportedValue>(value_)) fail(unsupported->reason);
    fail("expected ", expected);
  }

  const Attribute* value_;
};

}  // namespace netlift::onnx
