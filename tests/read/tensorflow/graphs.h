#pragma once

#include <string>
#include <vector>

#include "base/fail.h"
#include "eval/evaluate.h"
#include "ops/unsupported.h"
#include "read/tensorflow/reader.h"
#include "support/scratch.h"
#include "support/tensors.h"

// GraphDefs in the text encoding.
namespace netlift::test {

inline std::string attribute(std::string_view key, std::string_view value) {
  return text(" attr { key: '", key, "' value { ", value, " } }");
}

inline std::string node(std::string_view name, std::string_view op,
                        const std::vector<std::string>& inputs = {},
                        std::string_view attributes = "") {
  std::string result = text("node { name: '", name, "' op: '", op, "'");
  for (const std::string& input : inputs) result += text(" input: '", input, "'");
  return text(result, attributes, " }\n");
}

/// Its shape is unknown.
inline std::string placeholder(std::string_view name, std::string_view type = "DT_FLOAT") {
  return node(name, "Placeholder", {}, attribute("dtype", text("type: ", type)));
}

inline std::string constant(std::string_view name, std::string_view tensor) {
  return node(name, "Const", {}, attribute("value", text("tensor { ", tensor, " }")));
}

inline Network read_graph(const std::string& graph, const LoadOptions& options = {}) {
  const Scratch scratch;
  return tensorflow::read(scratch.write("graph", graph), options);
}

inline Tensor first_output(const Network& network, const std::vector<Tensor>& inputs = {}) {
  return evaluate(network.graph, inputs)[0];
}

inline std::vector<std::string> names_of(const std::vector<Port>& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const Port& port : ports) names.push_back(port.name);
  return names;
}

}  // namespace netlift::test
