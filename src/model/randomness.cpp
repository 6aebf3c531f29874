#include "model/randomness.h"

#include "model/loaded_model.h"
#include "ops/random.h"

namespace netlift {

std::optional<std::string> random_layer(const Model& model) {
  const Node* node = ops::find_random_node(ModelAccess::loaded(model).network.graph);
  return node == nullptr ? std::nullopt : std::optional(to_string(*node));
}

}  // namespace netlift
