#pragma once

#include <vector>

#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

struct FoundOutputs {
  std::vector<Edge> edges;
  /// The graph also trains, so its outputs are a guess.
  bool is_training_graph = false;
};

/// The outputs of a graph that lists none: the tensors that nothing reads but losses, optimisers,
/// savers and summaries. They come in the file's order.
FoundOutputs find_outputs(const Body& body);

}  // namespace netlift::tensorflow
