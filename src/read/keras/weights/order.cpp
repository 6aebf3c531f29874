#include <algorithm>
#include <set>

#include "read/keras/weights/source.h"

namespace netlift::keras {
namespace {

// Lists weights in the order of one of Keras's properties. A shared weight is listed once.
class SlotList {
 public:
  std::vector<WeightSlot> slots() && { return std::move(slots_); }

  // Keras 3's `weights`.
  void add_in_order(Layer& layer) {
    if (layer.raw_weights) return;
    add_own(layer, true);
    add_own(layer, false);
    for (const auto& [key, child] : layer.children) add_in_order(*child);
  }

  // Keras 2's `trainable_weights + non_trainable_weights`.
  void add_trainable_first(Layer& layer) {
    if (layer.is_trainable()) add_trainable(layer);
    add_frozen(layer);
  }

  // tf.keras's `weights`: a model lists its layers in turn, and each layer lists its trainable
  // weights first.
  void add_by_layer(Layer& layer) {
    if (layer.raw_weights) return;
    if (layer.kind != Layer::Kind::model) return add_trainable_first(layer);
    for (const auto& [key, child] : layer.children) add_by_layer(*child);
  }

 private:
  void add_own(Layer& layer, bool trainable) {
    for (Weight& weight : layer.weights) {
      if (weight.is_trainable == trainable && !weight.is_alias && seen_.insert(&weight).second) {
        slots_.push_back({&layer, &weight});
      }
    }
  }

  void add_trainable(Layer& layer) {
    if (layer.raw_weights) return;
    add_own(layer, true);
    for (const auto& [key, child] : layer.children) {
      if (child->is_trainable()) add_trainable(*child);
    }
  }

  void add_frozen(Layer& layer) {
    if (layer.raw_weights) return;
    if (!layer.is_trainable()) add_trainable(layer);
    add_own(layer, false);
    for (const auto& [key, child] : layer.children) add_frozen(*child);
  }

  std::vector<WeightSlot> slots_;
  std::set<const Weight*> seen_;
};

}  // namespace

std::vector<WeightSlot> in_layer_order(Layer& layer, int major_version) {
  SlotList list;
  major_version == 3 ? list.add_in_order(layer) : list.add_by_layer(layer);
  return std::move(list).slots();
}

std::vector<WeightSlot> trainable_first(Layer& layer, int major_version) {
  if (major_version < 3) {
    SlotList list;
    list.add_trainable_first(layer);
    return std::move(list).slots();
  }
  // Keras 3 keeps one list, and filters it by each weight's own `trainable` flag.
  std::vector<WeightSlot> slots = in_layer_order(layer, major_version);
  if (!layer.is_trainable()) return slots;
  std::stable_partition(slots.begin(), slots.end(), [](const WeightSlot& slot) {
    return slot.weight->is_trainable && slot.layer->is_trainable();
  });
  return slots;
}

}  // namespace netlift::keras
