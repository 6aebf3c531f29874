#include "read/keras/shared_layers.h"

namespace netlift::keras {
namespace {

Json mark_of(const Layer& layer) { return layer.entry["shared_object_id"]; }

std::int64_t count_objects(Json json) {
  std::int64_t count = json["class_name"] ? 1 : 0;
  for (const Json item : json.items()) count += count_objects(item);
  return count;
}

}  // namespace

SharedLayers::Namesakes& SharedLayers::namesakes(const Layer& layer) {
  Namesakes& namesakes = known_[{layer.type, layer.name, marks_all_ ? mark_of(layer).dump() : ""}];
  namesakes.is_marked |= bool(mark_of(layer));
  return namesakes;
}

std::shared_ptr<Layer> SharedLayers::earlier(const Layer& layer) {
  const auto& [layers, is_marked] = namesakes(layer);
  if (!is_marked || layers.size() != 1) return nullptr;
  // So no model is larger than its text, however its parts are shared.
  return count_objects(layers[0]->config) == count_objects(layer.config) ? layers[0] : nullptr;
}

void SharedLayers::add(const std::shared_ptr<Layer>& layer) {
  namesakes(*layer).layers.push_back(layer);
}

}  // namespace netlift::keras
