#include "read/tensorflow/file/locate.h"

#include <algorithm>
#include <cctype>

#include "base/fail.h"
#include "base/files/model_file.h"
#include "base/option.h"
#include "base/text/suggestion.h"
#include "read/protobuf/peek.h"
#include "read/tensorflow/file/checkpoint.h"
#include "read/tensorflow/file/training_folder.h"

namespace netlift::tensorflow {
namespace {

using protobuf::Field;
using protobuf::leading_fields;

bool is_bytes(const std::vector<Field>& fields, std::size_t index, int number) {
  return index < fields.size() && fields[index].number == number && fields[index].has_bytes;
}

bool is_identifier(std::string_view bytes) {
  return !bytes.empty() &&
         std::ranges::all_of(bytes, [](unsigned char letter) { return std::isgraph(letter) != 0; });
}

// A binary GraphDef starts with a node that has a name and an op.
bool is_graph(std::string_view bytes) {
  const std::vector<Field> fields = leading_fields(bytes);
  if (!is_bytes(fields, 0, 1)) return false;
  const std::vector<Field> node = leading_fields(fields[0].bytes);
  return is_bytes(node, 0, 1) && is_bytes(node, 1, 2) && is_identifier(node[0].bytes) &&
         is_identifier(node[1].bytes);
}

// A binary MetaGraphDef has a meta_info_def and then a GraphDef. The first includes a list of ops,
// which can be so long that the GraphDef lies past the bytes that were read. That list is then
// recognised instead.
bool is_meta_graph(std::string_view bytes) {
  const std::vector<Field> fields = leading_fields(bytes);
  const std::size_t at = is_bytes(fields, 0, 1) ? 1 : 0;
  if (is_bytes(fields, at, 2)) return is_graph(fields[at].bytes);
  if (at == 0) return false;
  const std::vector<Field> info = leading_fields(fields[0].bytes);
  const std::size_t list = is_bytes(info, 0, 1) ? 1 : 0;
  if (!is_bytes(info, list, 2)) return false;
  const std::vector<Field> ops = leading_fields(info[list].bytes);
  if (!is_bytes(ops, 0, 1)) return false;
  const std::vector<Field> op = leading_fields(ops[0].bytes);
  return is_bytes(op, 0, 1) && is_identifier(op[0].bytes);
}

std::optional<Container> container_of(const files::Path& file) {
  if (!file.is_file()) return std::nullopt;
  const std::string start = protobuf::start_of(file);
  const std::string_view name = protobuf::first_text_field(start);
  if (name == "node" || name == "versions" || name == "library") return Container::graph;
  if (name == "meta_info_def" || name == "graph_def") return Container::meta_graph;
  if (name == "saved_model_schema_version" || name == "meta_graphs") return Container::saved_model;
  if (is_graph(start)) return Container::graph;
  if (is_meta_graph(start)) return Container::meta_graph;
  const std::vector<Field> fields = leading_fields(start);
  const std::size_t at = !fields.empty() && fields[0].number == 1 && !fields[0].has_bytes ? 1 : 0;
  if (is_bytes(fields, at, 2) && is_meta_graph(fields[at].bytes)) return Container::saved_model;
  return std::nullopt;
}

std::optional<files::Path> saved_model_in(const files::Path& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if ((folder / name).is_file()) return folder / name;
  }
  return std::nullopt;
}

bool is_checkpoint_part(const files::Path& file) {
  const bool is_shard = file.extension().string().starts_with(".data-");
  return is_checkpoint_index(is_shard ? file.with_extension(".index") : file);
}

// The checkpoint index that the user means by a folder, or by any file of a checkpoint.
files::Path index_named_by(const files::Path& weights) {
  if (is_checkpoint_list(weights)) return require_latest_index_in(weights.parent());
  if (weights.is_folder()) {
    const files::Path variables = weights / "variables";
    return require_latest_index_in(paths_in(variables, ".index").empty() ? weights : variables);
  }
  const bool is_sibling = !is_checkpoint_index(weights) &&
                          (is_checkpoint_part(weights) || weights.extension() == ".meta");
  return is_sibling ? weights.with_extension(".index") : weights;
}

// The checkpoints that have no `.meta` file of their own, and use this one.
std::vector<std::string> checkpoints_sharing(const files::Path& meta) {
  std::vector<std::string> prefixes;
  for (const files::Path& index : paths_in(meta.parent(), ".index")) {
    if (index.stem() != meta.stem() && graph_of_checkpoint(index).filename() == meta.filename()) {
      prefixes.push_back(index.stem().string());
    }
  }
  return prefixes;
}

void add_own_checkpoint(ModelFiles& model) {
  const files::Path& graph = model.graph;
  if (model.container == Container::saved_model) {
    model.index = files::companion(graph, "variables/variables.index");
  }
  if (model.container != Container::meta_graph) return;
  model.index = files::companion(graph, graph.with_extension(".index").filename().string());
  const std::vector<std::string> others = checkpoints_sharing(graph);
  if (others.empty()) return;
  if (!model.index.empty()) {
    model.notes.push_back(text("the weights are those of \"", graph.stem().string(), "\", not of ",
                               quoted_list(others), "; name the folder for its latest checkpoint"));
    return;
  }
  const files::Path latest = latest_index_in(graph.parent());
  if (std::ranges::count(others, latest.stem().string()) > 0) model.index = latest;
}

ModelFiles from_graph(const files::Path& graph, Container container, const files::Path& weights) {
  ModelFiles model{graph, container};
  if (weights.empty()) {
    add_own_checkpoint(model);
  } else {
    model.index = index_named_by(weights);
  }
  return model;
}

ModelFiles from_checkpoint(const files::Path& index, const files::Path& weights) {
  // The index served to recognise the file, so it is recorded as part of the model even if the
  // weights come from another checkpoint.
  index.use();
  const files::Path meta = graph_of_checkpoint(index);
  require(!meta.empty(), "a TensorFlow checkpoint holds only weights, and there is no ",
          index.with_extension(".meta").filename().string(),
          "; open the model's graph and name this with ", option("weights"));
  return {files::companion(index, meta.filename().string()), Container::meta_graph,
          weights.empty() ? index : index_named_by(weights)};
}

ModelFiles from_folder(const files::Path& folder, const files::Path& weights) {
  if (const std::optional<files::Path> saved = saved_model_in(folder)) {
    return from_graph(*saved, container_of(*saved).value_or(Container::saved_model), weights);
  }
  const bool needs_only_graph = !weights.empty() || (paths_in(folder, ".index").empty() &&
                                                     !latest_index_in(folder).is_file());
  if (!needs_only_graph) return from_checkpoint(require_latest_index_in(folder), weights);
  const std::vector<files::Path> graphs = paths_in(folder, ".meta");
  if (graphs.size() == 1) return from_graph(graphs[0], Container::meta_graph, weights);
  const files::Path latest = latest_index_in(folder);
  const files::Path meta = latest.empty() ? latest : graph_of_checkpoint(latest);
  require(!meta.empty(), graphs.empty() ? ErrorKind::bad_model : ErrorKind::bad_input,
          folder.string(),
          graphs.empty() ? " holds no .meta file" : " holds several .meta files; name one");
  return from_graph(meta, Container::meta_graph, weights);
}

}  // namespace

bool is_tensorflow(const files::Path& path) {
  if (!path.is_folder()) {
    return container_of(path) || is_checkpoint_part(path) || is_checkpoint_list(path);
  }
  return saved_model_in(path) ||
         std::ranges::any_of(paths_in(path, ".index"), is_checkpoint_index) ||
         std::ranges::any_of(paths_in(path, ".meta"), [](const files::Path& file) {
           return container_of(file).has_value();
         });
}

ModelFiles locate(const files::Path& path, const files::Path& weights) {
  if (path.is_folder()) return from_folder(path, weights);
  if (is_checkpoint_list(path)) return from_folder(path.parent(), weights);
  if (const std::optional<Container> container = container_of(path)) {
    return from_graph(path, *container, weights);
  }
  return from_checkpoint(index_named_by(path), weights);
}

}  // namespace netlift::tensorflow
