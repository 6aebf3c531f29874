#include "files.h"

#include "base/fail.h"
#include "eval/evaluate.h"
#include "tensor/extents.h"

namespace netlift::test {
namespace {

std::string listed(const std::vector<std::string>& parts) {
  std::string list;
  for (const std::string& part : parts) list += list.empty() || part.empty() ? part : ", " + part;
  return list;
}

std::string triple(const std::string& name) { return text("[[\"", name, "\", 0, 0]]"); }

}  // namespace

std::string layer(const std::string& type, const std::string& name, const std::string& settings,
                  const std::string& extra) {
  const std::string config = listed({text(R"("name": ")", name, '"'), settings});
  return text('{',
              listed({text(R"("class_name": ")", type, R"(", "config": {)", config, '}'), extra}),
              '}');
}

std::string input(const std::string& name, const std::string& batch_shape) {
  return layer("InputLayer", name, R"("batch_input_shape": )" + batch_shape);
}

std::string dense(const std::string& name, int units, const std::string& extra) {
  return layer("Dense", name, text(R"("use_bias": false, "units": )", units), extra);
}

std::string reading(const std::vector<std::string>& sources, const std::string& keywords) {
  std::vector<std::string> nodes = sources;
  for (std::string& node : nodes) node = text("[[\"", node, "\", 0, 0, {", keywords, "}]]");
  return text(R"("inbound_nodes": [)", listed(nodes), ']');
}

std::string sequential(const std::string& name, const std::vector<std::string>& layers,
                       const std::string& extra) {
  return layer("Sequential", name, text(R"("layers": [)", listed(layers), ']'), extra);
}

std::string functional(const std::vector<std::string>& layers, const std::string& input,
                       const std::string& output) {
  return layer("Functional", "model",
               text(R"("layers": [)", listed(layers), R"(], "input_layers": )", triple(input),
                    R"(, "output_layers": )", triple(output)));
}

Network read_json(const std::string& config, const LoadOptions& options) {
  const Scratch scratch;
  return keras::read(scratch.write("model", config), options);
}

std::string fixture(const std::string& path) { return NETLIFT_FIXTURES "/" + path; }

Tensor answer(const Network& network, const Tensor& input) {
  return evaluate(network.graph, std::array{input})[0];
}

std::vector<std::string> layer_names(const Network& network) {
  std::vector<std::string> names;
  names.reserve(network.layers.size());
  for (const SourceLayer& layer : network.layers) names.push_back(layer.origin->name);
  return names;
}

std::int64_t count_parameters(const Network& network) {
  std::int64_t count = 0;
  for (const SourceLayer& layer : network.layers) {
    for (const SourceWeight& weight : layer.weights) count += product(weight.values.shape());
  }
  return count;
}

void write_legacy_h5(const std::string& path,
                     const std::vector<std::pair<std::string, Arrays>>& layers) {
  Hdf5Writer file(path);
  std::vector<std::string> layer_names;
  for (const auto& [layer, arrays] : layers) {
    layer_names.push_back(layer);
    std::vector<std::string> names;
    for (const auto& [name, values] : arrays) {
      names.push_back(name);
      file.array(text(layer, '/', name), values);
    }
    file.strings(layer, "weight_names", names);
  }
  file.strings("/", "layer_names", layer_names);
}

void write_weights_h5(const std::string& path, const Arrays& arrays) {
  Hdf5Writer file(path);
  file.strings("vars", "name", {"model"});
  for (const auto& [name, values] : arrays) file.array(name, values);
}

}  // namespace netlift::test
