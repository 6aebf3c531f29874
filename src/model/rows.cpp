#include "model/rows.h"

#include "model/loaded_model.h"
#include "passes/rows.h"

namespace netlift {

bool rows_are_independent(const Model& model,
                          std::span<const std::vector<std::int64_t>> row_shapes) {
  return ModelAccess::loaded(model).within_limits(
      [&] { return rows_are_independent(ModelAccess::loaded(model).network.graph, row_shapes); });
}

}  // namespace netlift
