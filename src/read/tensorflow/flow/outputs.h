#pragma once

#include <vector>

#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

struct FoundOutputs {
  std::vector<Edge> edges;
  /// The graph includes training ops, so the outputs are a guess that the user should be told of.
  bool is_training_graph = false;
};

/// Guesses the outputs of a graph that has no signature: the tensors that nothing reads except
/// losses, optimisers, savers and summaries. They are in the file's order.
FoundOutputs find_outputs(const Body& body);

}  // namespace netlift::tensorflow
