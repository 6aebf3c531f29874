#include <algorithm>
#include <set>

#include "read/keras/weights.h"

namespace netlift::keras {
namespace {

// Collects weights, each once, as Keras's lists of them do.
class SlotList {
 public:
  std::vector<Slot> slots() && { return std::move(slots_); }

  // Keras 3's `weights`.
  void add_in_order(Layer& layer) {
    if (layer.stored) return;
    add_own(layer, true);
    add_own(layer, false);
    for (const auto& [key, child] : layer.children) add_in_order(*child);
  }

  // Keras 2's `trainable_weights + non_trainable_weights`.
  void add_trainable_first(Layer& layer) {
    if (layer.is_trainable()) add_trainable(layer);
    add_frozen(layer);
  }

  // tf.keras's `weights`, which is the above for a layer but not for a model.
  void add_by_layer(Layer& layer) {
    if (layer.stored) return;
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
    if (layer.stored) return;
    add_own(layer, true);
    for (const auto& [key, child] : layer.children) {
      if (child->is_trainable()) add_trainable(*child);
    }
  }

  void add_frozen(Layer& layer) {
    if (layer.stored) return;
    if (!layer.is_trainable()) add_trainable(layer);
    add_own(layer, false);
    for (const auto& [key, child] : layer.children) add_frozen(*child);
  }

  std::vector<Slot> slots_;
  std::set<const Weight*> seen_;
};

}  // namespace

std::vector<Slot> in_layer_order(Layer& layer, int generation) {
  SlotList list;
  generation == 3 ? list.add_in_order(layer) : list.add_by_layer(layer);
  return std::move(list).slots();
}

std::vector<Slot> trainable_first(Layer& layer, int generation) {
  if (generation < 3) {
    SlotList list;
    list.add_trainable_first(layer);
    return std::move(list).slots();
  }
  // Keras 3 filters one list by each weight's own flag.
  std::vector<Slot> slots = in_layer_order(layer, generation);
  if (!layer.is_trainable()) return slots;
  std::stable_partition(slots.begin(), slots.end(), [](const Slot& slot) {
    return slot.weight->is_trainable && slot.layer->is_trainable();
  });
  return slots;
}

}  // namespace netlift::keras
