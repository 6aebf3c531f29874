#include "model/rows.h"

#include <algorithm>

#include "model/loaded_model.h"
#include "passes/rows.h"

namespace netlift {

bool rows_are_independent(const Model& model,
                          std::span<const std::vector<std::int64_t>> row_shapes) {
  return ModelAccess::loaded(model).within_limits(
      [&] { return rows_are_independent(ModelAccess::loaded(model).network.graph, row_shapes); });
}

bool rows_are_steps(const Model& model) {
  const Graph& graph = ModelAccess::loaded(model).network.graph;
  return std::ranges::any_of(
      graph.states(), [&](const State& state) { return !graph.shape(state.current).is_fixed(); });
}

}  // namespace netlift
