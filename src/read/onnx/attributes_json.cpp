#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "read/onnx/definitions.h"

namespace netlift::onnx {
namespace {

using Json = nlohmann::json;

struct AsJson {
  Json operator()(const UnsupportedValue& /*value*/) const { return nullptr; }
  Json operator()(const AttributeReference& reference) const { return "@" + reference.name; }
  Json operator()(const Constant& tensor) const {
    return text(tensor.dtype(), " ", tensor.shape());
  }
  Json operator()(const std::shared_ptr<const GraphDef>& graph) const {
    return text("a graph of ", graph->nodes.size(), " nodes");
  }
  Json operator()(const auto& plain) const { return plain; }
};

}  // namespace

std::string attributes_json(const Attributes& attributes) {
  Json settings = Json::object();
  for (const auto& [name, value] : attributes) settings[name] = std::visit(AsJson{}, value);
  return settings.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace netlift::onnx
