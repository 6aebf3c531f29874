#include "read/keras/weights/source.h"

#include <algorithm>

#include "base/fail.h"

namespace netlift::keras {
namespace {

template <class Items, class ShapeOf>
std::string shapes_of(const Items& items, ShapeOf shape_of) {
  constexpr std::size_t most_shown = 8;
  std::string shapes;
  for (std::size_t index = 0; index < items.size() && index < most_shown; ++index) {
    shapes += text(index == 0 ? " (" : ", ", shape_of(items[index]));
  }
  return items.empty() ? "" : text(shapes, items.size() > most_shown ? ", ...)" : ")");
}

}  // namespace

void bind_arrays(const Layer& owner, const std::vector<WeightSlot>& slots,
                 const std::vector<SourceWeight>& arrays) {
  if (slots.size() != arrays.size()) {
    fail(owner.origin(), " needs ", slots.size(), slots.size() == 1 ? " array" : " arrays",
         shapes_of(slots, [](const WeightSlot& slot) { return slot.weight->shape; }),
         " but the weights have ", arrays.size(),
         shapes_of(arrays, [](const SourceWeight& array) { return array.values.shape(); }));
  }
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const auto& [layer, weight] = slots[index];
    const SourceWeight& array = arrays[index];
    const std::vector<std::int64_t>& shape = array.values.shape();
    require(shape == weight->shape || shape == weight->other_shape, layer->origin(), " needs its ",
            weight->name, " to be ", weight->shape, " but the array \"", array.name, "\" is ",
            shape);
    // A layer that two models share is stored with each of them, so it is bound twice.
    const Constant& earlier = weight->source.values;
    require(!earlier.has_values() ||
                std::ranges::equal(earlier.tensor().bytes(), array.values.tensor().bytes()),
            layer->origin(), " is shared, but the weights have two different arrays for its ",
            weight->name);
    weight->source = array;
  }
}

}  // namespace netlift::keras
