#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "read/tensorflow/file/checkpoint.h"
#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

/// The values that TensorFlow would restore to a graph's variables.
class SavedVariables {
 public:
  SavedVariables(const ModelDef& definitions, const files::Path& index);

  bool contains(int node) { return source_of(node).has_value(); }
  /// The value of the variable that is this node of the graph, if the checkpoint has one.
  std::optional<Constant> read(int node);

 private:
  struct Source {
    std::string key;
    /// For a part of a partitioned variable: the whole shape and the part, as "10 4 0,5:-".
    std::string slice;
  };

  std::optional<Source> source_of(int node);
  void trace_restores(const Body& body, std::vector<Edge> pending,
                      const std::map<int, int>& variables, int depth);

  const ModelDef& definitions_;
  Checkpoint checkpoint_;
  std::map<int, Source> sources_;
  std::optional<std::map<int, std::string>> object_keys_;
  std::map<std::string, Constant> tensors_;
  std::set<const Body*> traced_;
};

}  // namespace netlift::tensorflow
