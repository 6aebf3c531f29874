#include "io/json/writer.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "tensor/element_text.h"
#include "tensor/elements.h"

namespace netlift::io {
namespace {

// Walks a tensor's elements in order, and puts brackets around each axis.
struct TensorWriter {
  void write(std::span<const std::int64_t> shape) {
    if (shape.empty()) return write_element(next++);
    json += '[';
    for (std::int64_t index = 0; index < shape[0]; ++index) {
      if (index > 0) json += comma;
      write(shape.subspan(1));
    }
    json += ']';
  }

  void write_element(std::int64_t index) {
    if (tensor.dtype() == DType::boolean) {
      json += values[index] != 0 ? "true" : "false";
    } else {
      json += std::isfinite(values[index]) ? element_text(tensor, index) : "null";
    }
  }

  const Tensor& tensor;
  std::string_view comma;
  ElementReader<double> values{tensor};
  std::int64_t next = 0;
  std::string json;
};

}  // namespace

Json::Json(const std::string& value, JsonStyle style)
    : text_(nlohmann::json(value).dump(-1, ' ', /*ensure_ascii=*/style != JsonStyle::compact,
                                       nlohmann::json::error_handler_t::replace)) {}

Json::Json(double value) : text_(std::isfinite(value) ? text(value) : "null") {}

Json Json::object(const Members& members, JsonStyle style) {
  std::string json = "{";
  for (const auto& [key, value] : members) {
    if (json.size() > 1) json += style == JsonStyle::multiline ? ",\n " : comma(style);
    json.append(Json(key, style).text_).append(style == JsonStyle::compact ? ":" : ": ");
    json += value.text_;
  }
  return verbatim(std::move(json) + '}');
}

Json Json::tensor(const Tensor& values, std::span<const std::int64_t> shape, JsonStyle style) {
  if (values.dtype() == DType::complex64) {
    return tensor(as_real(values.reshaped({shape.begin(), shape.end()})), style);
  }
  TensorWriter writer{values, comma(style)};
  writer.write(shape);
  return verbatim(std::move(writer.json));
}

Json Json::tensors(std::span<const NamedTensor> tensors, JsonStyle style) {
  Members members;
  for (const NamedTensor& one : tensors) members.emplace_back(one.name, tensor(one.tensor, style));
  return object(members, style);
}

Json Json::verbatim(std::string json) {
  Json value;
  value.text_ = std::move(json);
  return value;
}

}  // namespace netlift::io
