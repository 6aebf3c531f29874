#include "read/tensorflow/file/decode.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/fail.h"
#include "base/option.h"
#include "base/text/suggestion.h"
#include "netlift/tensorflow.schema.h"
#include "read/protobuf/parse.h"
#include "read/tensorflow/file/graph_def.h"
#include "read/tensorflow/file/tensors.h"

namespace netlift::tensorflow {
namespace {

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

OutputNames described_outputs(const schema::MetaGraph& meta) {
  OutputNames described;
  for (const schema::Head& op : meta.meta_info_def().stripped_op_list().op()) {
    const bool has_list = std::ranges::any_of(op.output_arg(), [](const auto& output) {
      return !output.number_attr().empty() || !output.type_list_attr().empty();
    });
    if (has_list) continue;
    for (const auto& output : op.output_arg()) described[op.name()].push_back(output.name());
  }
  return described;
}

const schema::Collection::Content& collection(const schema::MetaGraph& meta, std::string_view key) {
  const auto found = std::ranges::find(meta.collection_def(), key, &schema::Collection::key);
  return found == meta.collection_def().end() ? schema::Collection::Content::default_instance()
                                              : found->value();
}

// The op that runs once after loading. Versions of TensorFlow have stored its name in three places,
// and the loader tries them in this order.
std::string main_op_of(const schema::MetaGraph& meta) {
  for (const schema::Signature& signature : meta.signature_def()) {
    if (signature.key() != "__saved_model_init_op") continue;
    for (const auto& output : signature.value().outputs()) {
      if (output.key() == signature.key()) return output.value().name();
    }
  }
  for (const std::string_view key : {"saved_model_main_op", "legacy_init_op"}) {
    const auto& names = collection(meta, key).node_list().value();
    require(names.size() <= 1, "the SavedModel has several ops as its ", key);
    if (!names.empty()) return names[0];
  }
  return {};
}

void decode_objects(const schema::ObjectGraph& source, ModelDef& definitions) {
  for (const schema::ObjectGraph::Object& object : source.nodes()) {
    ObjectChildren& children = definitions.objects.emplace_back();
    for (const auto& child : object.children()) children[child.local_name()] = child.node_id();
  }
  for (const schema::ObjectGraph::Function& function : source.concrete_functions()) {
    const auto found = definitions.functions.find(function.key());
    if (found == definitions.functions.end()) continue;
    const auto& captured = function.value().bound_inputs();
    found->second.captured_objects.assign(captured.begin(), captured.end());
  }
}

std::string tags_of(const schema::MetaGraph& meta) {
  const auto& tags = meta.meta_info_def().tags();
  std::string joined;
  for (const std::string& tag : std::set(tags.begin(), tags.end())) {
    joined += (joined.empty() ? "" : ",") + tag;
  }
  return joined;
}

void decode_meta_graph(schema::MetaGraph& meta, const protobuf::LargeFields& large_fields,
                       ModelDef& definitions) {
  decode_graph(*meta.mutable_graph_def(), large_fields, described_outputs(meta), definitions);
  decode_objects(meta.object_graph_def(), definitions);
  definitions.version = meta.meta_info_def().tensorflow_version();
  definitions.tags = tags_of(meta);
  definitions.restore_op = meta.saver_def().restore_op_name();
  for (const std::string& bytes : collection(meta, "local_variables").bytes_list().value()) {
    schema::LocalVariable variable;
    require(variable.ParseFromString(bytes), "the list of local variables is damaged");
    definitions.local_variables.emplace_back(variable.variable_name(), variable.initializer_name());
  }
  for (const schema::Signature& signature : meta.signature_def()) {
    // The start-up and training ops are stored as signatures too.
    if (signature.key().starts_with("__saved_model_")) continue;
    definitions.signatures[signature.key()] = {decode_ports(signature.value().inputs()),
                                               decode_ports(signature.value().outputs())};
  }
}

// Ranks a MetaGraph, with the lowest key preferred. Extra tags, such as "gpu", mark a specialised
// version of the graph.
auto preference_key(const schema::MetaGraph& meta, const std::string& signature) {
  const auto& tags = meta.meta_info_def().tags();
  const auto has = [&](std::string_view tag) { return std::ranges::count(tags, tag) > 0; };
  const bool is_named = signature.starts_with(tags_of(meta) + ":");
  const bool has_signature =
      std::ranges::count(meta.signature_def(), signature, &schema::Signature::key) > 0;
  return std::tuple(!is_named, !has_signature, !has("serve"), has("train"), has("tpu"),
                    tags.size());
}

schema::MetaGraph& choose_graph(schema::SavedModel& model, const std::string& signature) {
  auto& graphs = *model.mutable_meta_graphs();
  require(!graphs.empty(), "the SavedModel has no graph");
  const auto rank = [&](const schema::MetaGraph& meta) { return preference_key(meta, signature); };
  schema::MetaGraph& best = *std::min_element(graphs.begin(), graphs.end(),
                                              [&](auto& a, auto& b) { return rank(a) < rank(b); });
  std::vector<std::string> tied;
  for (const schema::MetaGraph& meta : graphs) {
    if (rank(meta) == rank(best)) tied.push_back(tags_of(meta));
  }
  require(tied.size() == 1, ErrorKind::bad_input, "the SavedModel has graphs with the tags ",
          quoted_list(tied), "; choose one with ", option("signature", "TAGS:"), " or ",
          option("signature", "TAGS:KEY"));
  return best;
}

}  // namespace

std::unique_ptr<ModelDef> decode(const ModelFiles& model, const std::string& signature) {
  auto definitions = std::make_unique<ModelDef>();
  protobuf::LargeFields large_fields;
  if (model.container == Container::graph) {
    schema::Graph graph;
    protobuf::parse_file(model.graph, "GraphDef", protobuf::tensorflow_schema, graph,
                         &large_fields);
    decode_graph(graph, large_fields, {}, *definitions);
  } else if (model.container == Container::meta_graph) {
    schema::MetaGraph meta;
    protobuf::parse_file(model.graph, "MetaGraphDef", protobuf::tensorflow_schema, meta,
                         &large_fields);
    decode_meta_graph(meta, large_fields, *definitions);
  } else {
    schema::SavedModel saved;
    protobuf::parse_file(model.graph, "SavedModel", protobuf::tensorflow_schema, saved,
                         &large_fields);
    schema::MetaGraph& meta = choose_graph(saved, signature);
    decode_meta_graph(meta, large_fields, *definitions);
    definitions->main_op = main_op_of(meta);
  }
  return definitions;
}

}  // namespace netlift::tensorflow
