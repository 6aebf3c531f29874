#include "formats/tensorflow/file/decode.h"

#include <algorithm>

#include "formats/protobuf/parse.h"
#include "formats/tensorflow/file/ports.h"
#include "formats/tensorflow/file/tensors.h"
#include "netlift/tensorflow.schema.h"
#include "tensor/fail.h"

namespace netlift::tensorflow {
namespace {

using Kind = Attribute::Kind;
using StoredValue = schema::Attribute::Value;
using Nodes = google::protobuf::RepeatedPtrField<schema::Node>;

Attribute decode_list(const schema::Attribute::List& list) {
  Attribute result{.is_list = true};
  const auto take = [&](Kind kind, const auto& from, auto& to) {
    if (from.empty()) return;
    result.kind = kind;
    to.assign(from.begin(), from.end());
  };
  take(Kind::text, list.s(), result.texts);
  take(Kind::integer, list.i(), result.integers);
  take(Kind::real, list.f(), result.reals);
  take(Kind::flag, list.b(), result.integers);
  take(Kind::type, list.type(), result.integers);
  for (const schema::Shape& shape : list.shape()) {
    result.kind = Kind::shape;
    result.shapes.push_back(decode_shape(shape));
  }
  for (const schema::Named& function : list.func()) {
    result.kind = Kind::function;
    result.texts.push_back(function.name());
  }
  return result;
}

// A constant that cannot be read stops only the outputs that need it.
Attribute decode_literal(schema::Tensor& tensor) {
  Attribute result{.kind = Kind::tensor};
  result.texts.assign(tensor.string_val().begin(), tensor.string_val().end());
  try {
    result.tensor = decode_tensor(tensor);
  } catch (const Error& error) {
    result.problem = error.what();
  }
  return result;
}

Attribute decode_value(StoredValue& value) {
  switch (value.kind_case()) {
    case StoredValue::kList: return decode_list(value.list());
    case StoredValue::kS: return {.kind = Kind::text, .texts = {value.s()}};
    case StoredValue::kI: return {.kind = Kind::integer, .integers = {value.i()}};
    case StoredValue::kF: return {.kind = Kind::real, .reals = {value.f()}};
    case StoredValue::kB: return {.kind = Kind::flag, .integers = {value.b()}};
    case StoredValue::kType: return {.kind = Kind::type, .integers = {value.type()}};
    case StoredValue::kShape: return {.kind = Kind::shape, .shapes = {decode_shape(value.shape())}};
    case StoredValue::kTensor: return decode_literal(*value.mutable_tensor());
    case StoredValue::kFunc: return {.kind = Kind::function, .texts = {value.func().name()}};
    default: return {};
  }
}

int add_named(Body& body, const std::string& name, const std::string& op) {
  const int number = body.append({name, op});
  require(body.index.emplace(name, number).second, "two nodes are named \"", name, "\"");
  return number;
}

// Within a function an input is an argument's name, or `node:output:index`.
std::optional<Edge> find_in_function(const Body& body, const std::string& name) {
  const std::size_t first = name.find(':');
  const std::size_t last = name.rfind(':');
  if (first == last) return body.find(name);
  const std::optional<Edge> edge = body.find(name.substr(0, first) + name.substr(last));
  if (!edge) return std::nullopt;
  const std::optional<int> port =
      first_port(body.nodes[edge->node].op, name.substr(first + 1, last - first - 1));
  if (!port) return std::nullopt;
  return Edge{edge->node, *port + edge->port};
}

void decode_nodes(Nodes& nodes, bool is_function, Body& body) {
  std::size_t next = body.nodes.size();
  for (const schema::Node& node : nodes) add_named(body, node.name(), node.op());
  for (schema::Node& source : nodes) {
    NodeDef& node = body.nodes[next++];
    for (const std::string& name : source.input()) {
      const std::optional<Edge> edge = is_function ? find_in_function(body, name) : body.find(name);
      if (edge) node.inputs.push_back(*edge);
      if (!edge) node.dangling_input = name;
    }
    std::stable_partition(node.inputs.begin(), node.inputs.end(),
                          [](Edge edge) { return !edge.is_control(); });
    node.attributes.reserve(source.attr_size());
    for (schema::Attribute& attribute : *source.mutable_attr()) {
      node.attributes.push_back(decode_value(*attribute.mutable_value()));
      node.attributes.back().name = attribute.key();
    }
    std::ranges::sort(node.attributes, {}, &Attribute::name);
  }
}

// Before functions listed the nodes that must run, every stateful one did.
bool may_write(const std::string& op) {
  return op.starts_with("Assign") || op.starts_with("ResourceScatter") ||
         op.starts_with("ResourceApply") || op == "StatefulPartitionedCall" || op == "If" ||
         op == "While";
}

void decode_function(schema::Function& source, Function& function) {
  Body& body = function.body;
  Region& region = function.region;
  region.body = &body;
  for (const schema::Named& argument : source.signature().input_arg()) {
    region.parameters.push_back({add_named(body, argument.name(), "_Arg")});
  }
  decode_nodes(*source.mutable_node_def(), true, body);
  const auto add = [&](const std::string& name, std::vector<Edge>& edges) {
    const std::optional<Edge> edge = find_in_function(body, name);
    if (edge) edges.push_back(*edge);
    if (!edge) function.dangling_result = name;
  };
  std::map<std::string, std::string> returned;
  for (const auto& entry : source.ret()) returned[entry.key()] = entry.value();
  for (const schema::Named& result : source.signature().output_arg()) {
    add(returned[result.name()], region.results);
  }
  for (const auto& entry : source.control_ret()) add("^" + entry.value(), region.effects);
  for (int node = 0; source.control_ret().empty() && node < std::ssize(body.nodes); ++node) {
    if (may_write(body.nodes[node].op)) region.effects.push_back({node, Edge::control});
  }
  std::ranges::sort(region.effects);
}

void decode_graph(schema::Graph& graph, Definitions& definitions) {
  require(graph.node_size() > 0, "the graph has no nodes");
  definitions.producer = graph.versions().producer();
  decode_nodes(*graph.mutable_node(), false, definitions.body);
  for (schema::Function& source : *graph.mutable_library()->mutable_function()) {
    const auto [place, is_new] = definitions.functions.try_emplace(source.signature().name());
    if (is_new) decode_function(source, place->second);
  }
}

std::map<std::string, SignatureTensor> decode_ports(
    const google::protobuf::RepeatedPtrField<schema::Signature::Port>& ports) {
  std::map<std::string, SignatureTensor> tensors;
  for (const schema::Signature::Port& port : ports) {
    const schema::Signature::Tensor& tensor = port.value();
    tensors[port.key()] = {
        tensor.name(), tensor.dtype(),
        tensor.has_tensor_shape() ? decode_shape(tensor.tensor_shape()) : Shape::unranked()};
  }
  return tensors;
}

void decode_meta_graph(schema::MetaGraph& meta, Definitions& definitions) {
  decode_graph(*meta.mutable_graph_def(), definitions);
  definitions.version = meta.meta_info_def().tensorflow_version();
  definitions.restore_op = meta.saver_def().restore_op_name();
  for (const schema::Signature& signature : meta.signature_def()) {
    // The start-up and training ops are stored as signatures too.
    if (signature.key().starts_with("__saved_model_")) continue;
    definitions.signatures[signature.key()] = {decode_ports(signature.value().inputs()),
                                               decode_ports(signature.value().outputs())};
  }
}

// Further tags, such as "gpu" or "tpu", mark a special version of the graph.
std::pair<bool, int> unfitness(const schema::MetaGraph& meta) {
  const auto& tags = meta.meta_info_def().tags();
  return {std::count(tags.begin(), tags.end(), "serve") == 0, tags.size()};
}

}  // namespace

std::unique_ptr<Definitions> decode(const GraphFile& file) {
  auto definitions = std::make_unique<Definitions>();
  if (file.container == Container::graph) {
    schema::Graph graph;
    protobuf::parse_file(file.path, "GraphDef", protobuf::tensorflow_schema, graph);
    decode_graph(graph, *definitions);
  } else if (file.container == Container::meta_graph) {
    schema::MetaGraph meta;
    protobuf::parse_file(file.path, "MetaGraphDef", protobuf::tensorflow_schema, meta);
    decode_meta_graph(meta, *definitions);
  } else {
    schema::SavedModel model;
    protobuf::parse_file(file.path, "SavedModel", protobuf::tensorflow_schema, model);
    auto& graphs = *model.mutable_meta_graphs();
    require(!graphs.empty(), "the SavedModel has no graph");
    const auto is_fitter = [](const auto& a, const auto& b) { return unfitness(a) < unfitness(b); };
    decode_meta_graph(*std::min_element(graphs.begin(), graphs.end(), is_fitter), *definitions);
  }
  return definitions;
}

}  // namespace netlift::tensorflow
