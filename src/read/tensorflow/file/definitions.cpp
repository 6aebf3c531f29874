#include "read/tensorflow/file/definitions.h"

#include <algorithm>
#include <charconv>

namespace netlift::tensorflow {

int NodeDef::operand_count() const {
  return static_cast<int>(std::ranges::find_if(inputs, &Edge::is_control) - inputs.begin());
}

const Attribute* NodeDef::attribute(std::string_view wanted) const {
  const auto found =
      std::ranges::find(attributes.rbegin(), attributes.rend(), wanted, &Attribute::name);
  return found == attributes.rend() ? nullptr : &*found;
}

std::optional<Edge> Body::find(std::string_view name) const {
  int port = 0;
  if (name.starts_with('^')) {
    name.remove_prefix(1);
    port = Edge::control;
  } else if (const std::size_t colon = name.rfind(':'); colon != name.npos) {
    const char* end = name.data() + name.size();
    const auto [last, error] = std::from_chars(name.data() + colon + 1, end, port);
    if (error != std::errc() || last != end || port < 0 || port >= max_ports) return std::nullopt;
    name = name.substr(0, colon);
  }
  const auto found = index.find(std::string(name));
  if (found == index.end()) return std::nullopt;
  return Edge{found->second, port};
}

Edge Body::through_identities(Edge edge) const {
  // Real chains are a few nodes long. The limit stops a cycle of Identity nodes in a damaged file.
  constexpr int longest_chain = 64;
  for (int step = 0; step < longest_chain; ++step) {
    const NodeDef& node = nodes[edge.node];
    if (node.op != "Identity" || node.operand_count() != 1) break;
    edge = node.inputs[0];
  }
  return edge;
}

int Body::append(NodeDef node) {
  nodes.push_back(std::move(node));
  return static_cast<int>(nodes.size()) - 1;
}

const Function* ModelDef::callee_of(const NodeDef& node) const {
  const Attribute* name = node.attribute("f");
  if (name == nullptr || name->texts.empty()) return nullptr;
  const auto found = functions.find(name->texts[0]);
  return found == functions.end() ? nullptr : &found->second;
}

}  // namespace netlift::tensorflow
