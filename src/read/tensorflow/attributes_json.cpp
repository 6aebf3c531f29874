#include <nlohmann/json.hpp>

#include "read/tensorflow/attributes.h"

namespace netlift::tensorflow {
namespace {

using Json = nlohmann::json;
using Kind = Attribute::Kind;

Json sizes_of(const Shape& shape) {
  if (!shape.is_ranked()) return nullptr;
  Json sizes = Json::array();
  for (const Dim& dim : shape.dims())
    sizes.push_back(dim.is_number() ? Json(dim.number()) : Json());
  return sizes;
}

Json values_of(const Attribute& attribute) {
  Json values = Json::array();
  for (const std::int64_t value : attribute.integers) {
    values.push_back(attribute.kind == Kind::flag   ? Json(value != 0)
                     : attribute.kind == Kind::type ? Json(type_name(value))
                                                    : Json(value));
  }
  for (const double value : attribute.reals) values.push_back(value);
  for (const std::string& value : attribute.texts) values.push_back(value);
  for (const Shape& shape : attribute.shapes) values.push_back(sizes_of(shape));
  return attribute.is_list ? values : values[0];
}

}  // namespace

std::string attributes_json(const NodeDef& node) {
  Json settings = Json::object();
  for (const Attribute& attribute : node.attributes) {
    if (attribute.name.starts_with('_') || attribute.kind == Kind::tensor) continue;
    settings[attribute.name] = values_of(attribute);
  }
  return settings.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace netlift::tensorflow
