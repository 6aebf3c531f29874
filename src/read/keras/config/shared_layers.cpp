#include "read/keras/config/shared_layers.h"

namespace netlift::keras {
namespace {

Json id_of(const Layer& layer) { return layer.entry["shared_object_id"]; }

std::int64_t count_objects(Json json) {
  std::int64_t count = json["class_name"] ? 1 : 0;
  for (const Json item : json.items()) count += count_objects(item);
  return count;
}

}  // namespace

SharedLayers::Appearances& SharedLayers::appearances(const Layer& layer) {
  Appearances& appearances =
      known_[{layer.type, layer.name, has_id_on_all_ ? id_of(layer).dump() : ""}];
  appearances.has_id |= bool(id_of(layer));
  return appearances;
}

std::shared_ptr<Layer> SharedLayers::earlier(const Layer& layer) {
  const auto& [layers, has_id] = appearances(layer);
  if (!has_id || layers.size() != 1) return nullptr;
  // A true repeat has a config of the same size. Without this check a short stub could stand for a
  // large model, and a small file could expand exponentially.
  return count_objects(layers[0]->config) == count_objects(layer.config) ? layers[0] : nullptr;
}

void SharedLayers::add(const std::shared_ptr<Layer>& layer) {
  appearances(*layer).layers.push_back(layer);
}

}  // namespace netlift::keras
