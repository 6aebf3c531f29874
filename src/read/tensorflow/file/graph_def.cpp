#include "read/tensorflow/file/graph_def.h"

#include <algorithm>

#include "base/fail.h"
#include "netlift/tensorflow.pb.h"
#include "read/tensorflow/file/ports.h"
#include "read/tensorflow/file/tensors.h"

namespace netlift::tensorflow {
namespace {

using Kind = Attribute::Kind;
using StoredValue = schema::Attribute::Value;
using Nodes = google::protobuf::RepeatedPtrField<schema::Node>;

// The GraphDef version of TensorFlow 2.22.
constexpr int newest_graph_version = 2474;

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

// A constant that cannot be decoded is an error only if an output needs it.
Attribute decode_literal(schema::Tensor& tensor, const protobuf::LargeFields& large_fields) {
  Attribute result{.kind = Kind::tensor};
  result.texts.assign(tensor.string_val().begin(), tensor.string_val().end());
  try {
    const ErrorScope damaged_file(ErrorKind::bad_model);
    result.tensor = decode_tensor(tensor, large_fields);
  } catch (const Error& error) {
    result.error = error;
  }
  return result;
}

Attribute decode_value(StoredValue& value, const protobuf::LargeFields& large_fields) {
  switch (value.kind_case()) {
    case StoredValue::kList: return decode_list(value.list());
    case StoredValue::kS: return {.kind = Kind::text, .texts = {value.s()}};
    case StoredValue::kI: return {.kind = Kind::integer, .integers = {value.i()}};
    case StoredValue::kF: return {.kind = Kind::real, .reals = {value.f()}};
    case StoredValue::kB: return {.kind = Kind::flag, .integers = {value.b()}};
    case StoredValue::kType: return {.kind = Kind::type, .integers = {value.type()}};
    case StoredValue::kShape: return {.kind = Kind::shape, .shapes = {decode_shape(value.shape())}};
    case StoredValue::kTensor: return decode_literal(*value.mutable_tensor(), large_fields);
    case StoredValue::kFunc: return {.kind = Kind::function, .texts = {value.func().name()}};
    default: return {};
  }
}

int add_named(Body& body, const std::string& name, const std::string& op) {
  const int number = body.append({name, op});
  require(body.index.emplace(name, number).second, "two nodes are named \"", name, "\"");
  return number;
}

// Resolves the names of inputs within a function, where each is an argument's name or has the form
// `node:output:index`.
class FunctionEdges {
 public:
  FunctionEdges(Body& body, const OutputNames& described) : body_(body), described_(described) {}

  std::optional<Edge> operator()(const std::string& name) {
    const std::size_t first = name.find(':');
    const std::size_t last = name.rfind(':');
    if (first == last) return body_.find(name);
    std::optional<Edge> edge = body_.find(name.substr(0, first) + name.substr(last));
    if (!edge) return std::nullopt;
    NodeDef& node = body_.nodes[edge->node];
    const std::string output = name.substr(first + 1, last - first - 1);
    const std::optional<int> port = port_of(node.op, output);
    if (!port) return std::nullopt;
    edge->port += *port;
    if (outputs_.emplace(*edge, output).first->second != output) node.has_unordered_outputs = true;
    return edge;
  }

 private:
  std::optional<int> port_of(const std::string& op, const std::string& output) const {
    if (!described_.contains(op)) return first_port(op, output);
    const std::vector<std::string>& names = described_.at(op);
    const auto found = std::ranges::find(names, output);
    if (found == names.end()) return first_port(op, output);
    return static_cast<int>(found - names.begin());
  }

  Body& body_;
  const OutputNames& described_;
  std::map<Edge, std::string> outputs_;
};

template <class FindEdge>
void decode_nodes(Nodes& nodes, const protobuf::LargeFields& large_fields, Body& body,
                  FindEdge&& find_edge) {
  std::size_t next = body.nodes.size();
  for (const schema::Node& node : nodes) add_named(body, node.name(), node.op());
  for (schema::Node& source : nodes) {
    NodeDef& node = body.nodes[next++];
    for (const std::string& name : source.input()) {
      const std::optional<Edge> edge = find_edge(name);
      if (edge) node.inputs.push_back(*edge);
      if (!edge) node.dangling_input = name;
    }
    std::stable_partition(node.inputs.begin(), node.inputs.end(),
                          [](Edge edge) { return !edge.is_control(); });
    node.attributes.reserve(source.attr_size());
    for (schema::Attribute& attribute : *source.mutable_attr()) {
      node.attributes.push_back(decode_value(*attribute.mutable_value(), large_fields));
      node.attributes.back().name = attribute.key();
    }
  }
}

// Older functions do not list the nodes that must run (`control_ret`). In those, TensorFlow runs
// every stateful node.
bool may_have_effect(const std::string& op) {
  return op.starts_with("Assign") || (op.starts_with("Resource") && op.find("Gather") == op.npos) ||
         op == "StatefulPartitionedCall" || op == "If" || op == "Case" || op == "While" ||
         op == "Assert";
}

void decode_function(schema::Function& source, const protobuf::LargeFields& large_fields,
                     const OutputNames& described, ModelDef& definitions) {
  Function& function = definitions.functions.at(source.signature().name());
  Body& body = function.body;
  Region& region = function.region;
  region.body = &body;
  for (const schema::Named& argument : source.signature().input_arg()) {
    region.parameters.push_back({add_named(body, argument.name(), "_Arg")});
  }
  FunctionEdges find_edge(body, described);
  decode_nodes(*source.mutable_node_def(), large_fields, body, find_edge);
  const auto add = [&](const std::string& name, std::vector<Edge>& edges) {
    const std::optional<Edge> edge = find_edge(name);
    if (edge) edges.push_back(*edge);
    if (!edge) function.dangling_result = name;
  };
  std::map<std::string, std::string> returned;
  for (const auto& entry : source.ret()) returned[entry.key()] = entry.value();
  for (const schema::Head::Output& result : source.signature().output_arg()) {
    add(returned[result.name()], region.results);
  }
  for (const auto& entry : source.control_ret()) add("^" + entry.value(), region.effects);
  for (int node = 0; source.control_ret().empty() && node < std::ssize(body.nodes); ++node) {
    const std::string& op = body.nodes[node].op;
    if (may_have_effect(op) || definitions.functions.contains(op))
      region.effects.push_back({node, Edge::control});
  }
  std::ranges::sort(region.effects);
}

}  // namespace

void decode_graph(schema::Graph& graph, const protobuf::LargeFields& large_fields,
                  OutputNames described, ModelDef& definitions) {
  require(graph.node_size() > 0, "the graph has no nodes");
  require(graph.versions().min_consumer() <= newest_graph_version, ErrorKind::unsupported,
          "the graph needs version ", graph.versions().min_consumer(),
          " of TensorFlow's format, and netlift knows ", newest_graph_version);
  definitions.producer = graph.versions().producer();
  decode_nodes(*graph.mutable_node(), large_fields, definitions.body,
               [&](const std::string& name) { return definitions.body.find(name); });
  // A function may call a later one by its name, as if it were an op.
  std::vector<schema::Function*> sources;
  for (schema::Function& source : *graph.mutable_library()->mutable_function()) {
    const schema::Head& head = source.signature();
    if (!definitions.functions.try_emplace(head.name()).second) continue;
    sources.push_back(&source);
    std::vector<std::string>& names = described[head.name()] = {};
    for (const schema::Head::Output& output : head.output_arg()) names.push_back(output.name());
  }
  for (schema::Function* source : sources)
    decode_function(*source, large_fields, described, definitions);
}

}  // namespace netlift::tensorflow
