#include "formats/tensorflow/file/locate.h"

#include <algorithm>
#include <cctype>

#include "formats/files/content.h"
#include "formats/protobuf/parse.h"
#include "formats/protobuf/peek.h"
#include "formats/tensorflow/file/checkpoint.h"
#include "netlift/tensorflow.schema.h"
#include "tensor/fail.h"
#include "tensor/spelling.h"

namespace netlift::tensorflow {
namespace {

using protobuf::Field;
using protobuf::leading_fields;

bool is_bytes(const std::vector<Field>& fields, std::size_t index, int number) {
  return index < fields.size() && fields[index].number == number && fields[index].has_bytes;
}

bool is_word(std::string_view bytes) {
  return !bytes.empty() &&
         std::ranges::all_of(bytes, [](unsigned char letter) { return std::isgraph(letter) != 0; });
}

// Its first node has a name and an op.
bool is_graph(std::string_view bytes) {
  const std::vector<Field> fields = leading_fields(bytes);
  if (!is_bytes(fields, 0, 1)) return false;
  const std::vector<Field> node = leading_fields(fields[0].bytes);
  return is_bytes(node, 0, 1) && is_bytes(node, 1, 2) && is_word(node[0].bytes) &&
         is_word(node[1].bytes);
}

// The graph follows a description, whose list of ops may be longer than what is looked at.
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
  return is_bytes(op, 0, 1) && is_word(op[0].bytes);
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

std::vector<files::Path> paths_in(const files::Path& folder, std::string_view extension) {
  std::vector<files::Path> paths = folder.entries();
  std::erase_if(paths, [&](const files::Path& path) { return path.extension() != extension; });
  return paths;
}

// The only such file, or that of the step which the folder's `checkpoint` file names.
files::Path latest_in(const files::Path& folder, const std::string& extension) {
  const std::vector<files::Path> paths = paths_in(folder, extension);
  require(!paths.empty(), folder.string(), " holds no ", extension, " file");
  if (paths.size() == 1) return *paths.begin();
  if ((folder / "checkpoint").is_file()) {
    schema::LatestCheckpoint latest;
    protobuf::parse_file(folder / "checkpoint", "list of checkpoints", protobuf::tensorflow_schema,
                         latest);
    // The rest of the path is where the folder lay during training.
    const std::string& path = latest.model_checkpoint_path();
    files::Path file = folder / (path.substr(path.find_last_of("/\\") + 1) + extension);
    if (std::ranges::count(paths, file.name(), &files::Path::name) > 0) return file;
  }
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const files::Path& file : paths) names.push_back(file.filename().string());
  fail(folder.string(), " holds several checkpoints; name one of ", quoted_list(names));
}

std::optional<files::Path> saved_model_in(const files::Path& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if ((folder / name).is_file()) return folder / name;
  }
  return std::nullopt;
}

bool is_checkpoint_part(const files::Path& file) {
  const bool is_shard = file.extension().string().starts_with(".data-");
  return is_table(is_shard ? file.with_extension(".index") : file);
}

files::Path index_named_by(const files::Path& weights) {
  if (weights.is_folder()) {
    const files::Path variables = weights / "variables";
    return latest_in(paths_in(variables, ".index").empty() ? weights : variables, ".index");
  }
  return is_table(weights) || !is_checkpoint_part(weights) ? weights
                                                           : weights.with_extension(".index");
}

}  // namespace

bool is_tensorflow(const files::Path& path) {
  if (!path.is_folder()) return container_of(path) || is_checkpoint_part(path);
  return saved_model_in(path) || std::ranges::any_of(paths_in(path, ".index"), is_table) ||
         std::ranges::any_of(paths_in(path, ".meta"), [](const files::Path& file) {
           return container_of(file).has_value();
         });
}

GraphFile locate_graph(const files::Path& path) {
  files::Path file = path;
  if (path.is_folder()) {
    if (const std::optional<files::Path> saved = saved_model_in(path)) {
      return {*saved, container_of(*saved).value_or(Container::saved_model)};
    }
    file = latest_in(path, paths_in(path, ".meta").empty() ? ".index" : ".meta");
  }
  if (const std::optional<Container> container = container_of(file)) return {file, *container};
  // A shard is told by its index, which --weights may leave unread.
  file.with_extension(".index").use();
  const std::string name = file.with_extension(".meta").filename().string();
  file = files::companion(file, name);
  require(!file.empty(), "a TensorFlow checkpoint holds only weights, and there is no ", name,
          "; open the model's graph and name this with --weights");
  return {file, Container::meta_graph};
}

std::optional<files::Path> locate_checkpoint(const GraphFile& graph, const files::Path& weights) {
  if (!weights.empty()) return index_named_by(weights);
  if (graph.container == Container::graph) return std::nullopt;
  files::Path index =
      files::companion(graph.path, graph.container == Container::saved_model
                                       ? "variables/variables.index"
                                       : graph.path.with_extension(".index").filename().string());
  if (index.empty()) return std::nullopt;
  return index;
}

}  // namespace netlift::tensorflow
