#include "read/tensorflow/interface.h"

#include "base/fail.h"
#include "base/option.h"
#include "base/text/suggestion.h"
#include "read/tensorflow/flow/outputs.h"
#include "read/tensorflow/flow/structure.h"

namespace netlift::tensorflow {
namespace {

const Signature* choose_signature(const ModelDef& definitions, const LoadOptions& options) {
  const std::map<std::string, Signature>& signatures = definitions.signatures;
  std::vector<std::string> keys;
  keys.reserve(signatures.size());
  for (const auto& [key, signature] : signatures) keys.push_back(key);
  std::string wanted = options.signature;
  // In "TAGS:KEY", the tags have already served to choose the MetaGraph.
  if (!signatures.contains(wanted) && wanted.starts_with(definitions.tags + ":")) {
    wanted.erase(0, definitions.tags.size() + 1);
  }
  if (!wanted.empty()) {
    require(!keys.empty(), ErrorKind::bad_input, option("signature"),
            " was given, but the model has no signatures");
    if (signatures.contains(wanted)) return &signatures.at(wanted);
    fail(ErrorKind::bad_input, "there is no signature named \"", wanted, "\"",
         suggestion(wanted, keys));
  }
  if (signatures.contains("serving_default")) return &signatures.at("serving_default");
  if (signatures.size() == 1) return &signatures.begin()->second;
  require(keys.empty() || !options.outputs.empty(), ErrorKind::bad_input,
          "the model has the signatures ", quoted_list(keys), "; choose one with ",
          option("signature"));
  return nullptr;
}

std::string name_of(const Body& body, Edge edge) {
  const std::string& node = body.nodes[edge.node].name;
  return edge.port == 0 ? node : text(node, ":", edge.port);
}

std::optional<Edge> find_tensor(const Body& body, const std::string& name) {
  return name.starts_with('^') ? std::nullopt : body.find(name);
}

Edge edge_of(const Body& body, const std::string& key, const SignatureTensor& tensor) {
  require(!tensor.name.empty(), ErrorKind::unsupported, "the signature's \"", key,
          "\" is sparse or ragged, which is not supported");
  const std::optional<Edge> edge = find_tensor(body, tensor.name);
  if (!edge) fail("the signature's \"", key, "\" is \"", tensor.name, "\", which does not exist");
  return *edge;
}

// A node inside a function gets its name only when the call is inlined. So if an output that was
// asked for is not in the main graph, the graph's own outputs are translated too, to reach the
// calls.
class InterfaceFinder {
 public:
  InterfaceFinder(ModelDef& definitions, const LoadOptions& options)
      : definitions_(definitions),
        body_(definitions.body),
        options_(options),
        signature_(choose_signature(definitions, options)) {}

  Interface find() && {
    interface_.region.body = &body_;
    interface_.has_signature = signature_ != nullptr;
    if (signature_ != nullptr) add_inputs();
    bool needs_own_outputs = options_.outputs.empty();
    for (const std::string& name : options_.outputs) {
      if (signature_ != nullptr && signature_->outputs.contains(name)) {
        add_output(name, edge_of(body_, name, signature_->outputs.at(name)));
      } else if (const std::optional<Edge> edge = find_tensor(body_, name)) {
        add_output(name, *edge);
      } else {
        require_functions(name);
        needs_own_outputs = true;
      }
    }
    if (needs_own_outputs) add_own_outputs();
    functionalize(interface_.region);
    return std::move(interface_);
  }

 private:
  // Fails now if `name` cannot turn up later, inside a function or as a signature's input.
  void require_functions(const std::string& name) const {
    if (!definitions_.functions.empty()) return;
    if (signature_ != nullptr && signature_->inputs.contains(name)) return;
    std::vector<std::string> names;
    for (const NodeDef& node : body_.nodes) names.push_back(node.name);
    fail(ErrorKind::bad_input, "there is no tensor named \"", name, "\"", suggestion(name, names));
  }

  void add_inputs() {
    for (const auto& [key, tensor] : signature_->inputs) {
      const Edge edge = edge_of(body_, key, tensor);
      interface_.region.parameters.push_back(edge);
      interface_.inputs.push_back({key, name_of(body_, edge), tensor.type, tensor.shape});
    }
  }

  void add_output(const std::string& name, Edge edge) {
    interface_.outputs.push_back(name);
    interface_.region.results.push_back(edge);
  }

  void add_own_outputs() {
    if (signature_ != nullptr) {
      require(!signature_->outputs.empty(), "the signature has no outputs");
      for (const auto& [key, tensor] : signature_->outputs) {
        add_output(key, edge_of(body_, key, tensor));
      }
      return;
    }
    require(
        !body_.index.contains("saver_filename") || !body_.index.contains("StatefulPartitionedCall"),
        ErrorKind::unsupported, "the SavedModel has no signature; save it again with one");
    const FoundOutputs found = find_outputs(body_);
    for (const Edge edge : found.edges) add_output(name_of(body_, edge), edge);
    if (found.is_training_graph && options_.outputs.empty()) {
      interface_.notes.push_back(text("this graph also trains; its outputs were taken to be ",
                                      quoted_list(interface_.outputs), " (see ", option("outputs"),
                                      ")"));
    }
  }

  ModelDef& definitions_;
  Body& body_;
  const LoadOptions& options_;
  const Signature* signature_;
  Interface interface_;
};

}  // namespace

Interface find_interface(ModelDef& definitions, const LoadOptions& options) {
  return InterfaceFinder(definitions, options).find();
}

}  // namespace netlift::tensorflow
