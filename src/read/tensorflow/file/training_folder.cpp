#include "read/tensorflow/file/training_folder.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/files/model_file.h"
#include "base/text/suggestion.h"
#include "netlift/tensorflow.schema.h"
#include "read/protobuf/peek.h"

namespace netlift::tensorflow {
namespace {

// A Saver names its files `run-step`, or `run` if it is given no step.
struct SaveName {
  std::string run;
  std::int64_t step = -1;
};

SaveName save_name_of(const files::Path& file) {
  const std::string stem = file.stem().string();
  const std::size_t dash = stem.rfind('-');
  if (dash == std::string::npos) return {stem};
  std::int64_t step = 0;
  const char* end = stem.data() + stem.size();
  const auto [last, error] = std::from_chars(stem.data() + dash + 1, end, step);
  return error == std::errc() && last == end ? SaveName{stem.substr(0, dash), step}
                                             : SaveName{stem};
}

// The `checkpoint` file holds a path as it was during training, and the folder may have moved
// since. So this takes the longest suffix of that path that leads to an index inside the folder.
files::Path index_listed_in(const files::Path& list) {
  schema::LatestCheckpoint latest;
  protobuf::parse_file(list, "list of checkpoints", protobuf::tensorflow_schema, latest);
  std::string path = latest.model_checkpoint_path() + ".index";
  std::ranges::replace(path, '\\', '/');
  for (std::size_t slash = 0; (slash = path.find('/')) != std::string::npos;) {
    const bool stays_inside = slash > 0 && path.find("..") == std::string::npos;
    if (stays_inside && (list.parent() / path).is_file()) break;
    path.erase(0, slash + 1);
  }
  const files::Path index = files::companion(list, path);
  return index.empty() ? list.parent() / path : index;
}

}  // namespace

std::vector<files::Path> paths_in(const files::Path& folder, std::string_view extension) {
  std::vector<files::Path> paths = folder.entries();
  std::erase_if(paths, [&](const files::Path& path) { return path.extension() != extension; });
  return paths;
}

bool is_checkpoint_list(const files::Path& file) {
  return file.filename() == "checkpoint" &&
         protobuf::first_text_field(protobuf::start_of(file)) == "model_checkpoint_path";
}

files::Path latest_index_in(const files::Path& folder) {
  if (is_checkpoint_list(folder / "checkpoint")) return index_listed_in(folder / "checkpoint");
  const std::vector<files::Path> indexes = paths_in(folder, ".index");
  return indexes.size() == 1 ? indexes[0] : files::Path();
}

files::Path require_latest_index_in(const files::Path& folder) {
  files::Path index = latest_index_in(folder);
  if (index.is_file()) return index;
  std::vector<std::string> prefixes;
  for (const files::Path& file : paths_in(folder, ".index")) {
    prefixes.push_back(file.stem().string());
  }
  require(!prefixes.empty(), folder.string(), " holds no .index file");
  require(!index.empty(), ErrorKind::bad_input, folder.string(),
          " holds several checkpoints; name one of ", quoted_list(prefixes));
  fail(ErrorKind::io, "the latest checkpoint of ", folder.string(), " is \"", index.stem().string(),
       "\", which is missing; to run another, name ", prefixes.size() > 1 ? "one of " : "",
       quoted_list(prefixes));
}

files::Path graph_of_checkpoint(const files::Path& index) {
  files::Path own = index.with_extension(".meta");
  if (own.is_file()) return own;
  const std::vector<files::Path> graphs = paths_in(index.parent(), ".meta");
  if (graphs.size() == 1) return graphs[0];
  const SaveName saved = save_name_of(index);
  files::Path last_before;
  for (const files::Path& graph : graphs) {
    const SaveName name = save_name_of(graph);
    if (name.run != saved.run || name.step > saved.step) continue;
    if (last_before.empty() || name.step > save_name_of(last_before).step) last_before = graph;
  }
  return last_before;
}

}  // namespace netlift::tensorflow
