#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.h"

namespace netlift {

/// Makes seeded values that a graph's inputs accept, as Model::random_input describes them.
class RandomInputs {
 public:
  explicit RandomInputs(const Graph& graph);

  /// Values for the input at this position.
  Tensor make(std::size_t position, std::uint64_t seed, std::int64_t batch) const;

 private:
  const Graph& graph_;
  std::vector<std::int64_t> id_counts_;
};

}  // namespace netlift
