#include "read/onnx/inner_weights.h"

#include <map>
#include <set>

namespace netlift::onnx {
namespace {

// The bodies that a node runs.
std::vector<const GraphDef*> bodies_of(const ModelDef& model, const NodeDef& node) {
  std::vector<const GraphDef*> bodies;
  for (const auto& [name, value] : node.attributes) {
    const auto* subgraph = std::get_if<std::shared_ptr<const GraphDef>>(&value);
    if (subgraph != nullptr) bodies.push_back(subgraph->get());
  }
  const auto function = model.functions.find({node.domain, node.type, node.overload});
  if (function != model.functions.end()) bodies.push_back(&function->second.body);
  return bodies;
}

}  // namespace

bool is_parameter(const Constant& values) {
  return !values.shape().empty() && values.dtype() != DType::int64;
}

void add_inner_weights(const ModelDef& model, const NodeDef& node,
                       std::vector<SourceWeight>& weights) {
  std::vector<const GraphDef*> bodies = bodies_of(model, node);
  if (bodies.empty()) return;
  std::map<std::string, int> name_counts;
  for (const SourceWeight& weight : weights) name_counts[weight.name] = 1;
  const auto add = [&](const std::string& name, const Attribute& value) {
    const auto* values = std::get_if<Constant>(&value);
    if (values == nullptr || !is_parameter(*values)) return;
    const int earlier = name_counts[name]++;
    weights.push_back({earlier == 0 ? name : text(name, "#", earlier), *values});
  };
  // A function may be called many times, and a damaged one may call itself.
  std::set<const GraphDef*> visited;
  for (std::size_t next = 0; next < bodies.size(); ++next) {
    const GraphDef& body = *bodies[next];
    if (!visited.insert(&body).second) continue;
    for (const auto& [name, value] : body.initializers) add(name, value);
    for (const NodeDef& inner : body.nodes) {
      if (inner.domain.empty() && inner.type == "Constant" && inner.outputs.size() == 1) {
        for (const auto& [name, value] : inner.attributes) add(inner.outputs[0], value);
      }
      for (const GraphDef* nested : bodies_of(model, inner)) bodies.push_back(nested);
    }
  }
}

}  // namespace netlift::onnx
