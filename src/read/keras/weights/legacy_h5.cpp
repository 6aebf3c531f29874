#include <algorithm>

#include "base/fail.h"
#include "read/keras/weights/source.h"

namespace netlift::keras {
namespace {

// Reads a list of strings. Keras splits one that is too long for an HDF5 attribute over name0,
// name1, ...
std::vector<std::string> list_in(const hdf5::Content& content, const std::string& group,
                                 const std::string& name) {
  const auto found = content.groups.find(group);
  require(found != content.groups.end(), "the weights have no group \"", group, "\"");
  const hdf5::Attributes& attributes = found->second;
  if (attributes.contains(name)) return attributes.at(name);
  std::vector<std::string> list;
  for (int part = 0; attributes.contains(text(name, part)); ++part) {
    const std::vector<std::string>& names = attributes.at(text(name, part));
    list.insert(list.end(), names.begin(), names.end());
  }
  return list;
}

// Whether a weight's name, such as "outer/dense_1/kernel:0", has the layer's among its scopes.
bool is_named_after(const std::string& weight, const std::string& layer) {
  return text('/', weight).find(text('/', layer, '/')) != std::string::npos;
}

bool holds_raw_weights(const Layer& layer) {
  return layer.raw_weights || std::ranges::any_of(layer.children, [](const Layer::Child& child) {
           return holds_raw_weights(*child.layer);
         });
}

class LegacyH5Source : public WeightSource {
 public:
  LegacyH5Source(const hdf5::Content& content, const std::string& root, int major_version)
      : major_version_(major_version) {
    for (const std::string& layer : list_in(content, root, "layer_names")) {
      by_name_[layer] = groups_.size();
      Group& group = groups_.emplace_back(Group{layer});
      for (const std::string& name :
           list_in(content, hdf5::join_path(root, layer), "weight_names")) {
        const auto array = content.arrays.find(hdf5::join_path(hdf5::join_path(root, layer), name));
        require(array != content.arrays.end(), "the weights list an array \"", name,
                "\" for the layer \"", layer, "\" but do not hold it");
        // Neither text nor the state of a random generator is a weight.
        if (!array->second || name.ends_with("StateVar:0")) continue;
        group.arrays.push_back({name, array->second});
      }
      group.all_arrays = group.arrays;
    }
  }

  std::vector<SourceWeight> take_raw_weights(const Layer& layer) override {
    const Layer* top = &layer;
    while (top->parent->parent != nullptr) top = top->parent;
    Group* group = group_of(*top);
    std::vector<SourceWeight> taken;
    if (group == nullptr) return taken;
    std::erase_if(group->arrays, [&](const SourceWeight& array) {
      const bool is_own = top == &layer || is_named_after(array.name, layer.name);
      if (is_own) taken.push_back(array);
      return is_own;
    });
    return taken;
  }

  // As in Keras, layers and groups without weights are dropped and the rest are paired in order.
  void fill(Layer& model) override {
    std::vector<std::pair<Layer*, std::vector<WeightSlot>>> layers;
    for (const auto& [key, layer] : model.children) {
      std::vector<WeightSlot> slots = trainable_first(*layer, major_version_);
      if (!layer->raw_weights && holds_raw_weights(*layer)) keep_raw_if_ambiguous(*layer, slots);
      if (!slots.empty()) layers.emplace_back(layer.get(), std::move(slots));
    }
    std::erase_if(groups_, [](const Group& group) { return group.arrays.empty(); });
    for (std::size_t index = 0; index < layers.size(); ++index) {
      const auto& [layer, slots] = layers[index];
      require(index < groups_.size(), "the model has ", layers.size(),
              " layers with weights but the weights are for ", groups_.size(),
              "; there are none for ", layer->origin());
      bind_arrays(*layer, slots, groups_[index].arrays);
    }
    if (groups_.size() > layers.size()) {
      fail("the model has ", layers.size(), " layers with weights but the weights are for ",
           groups_.size(), "; those of \"", groups_[layers.size()].name, "\" are left over");
    }
  }

 private:
  struct Group {
    std::string name;
    std::vector<SourceWeight> arrays;  // Those not yet taken.
    std::vector<SourceWeight> all_arrays;
  };

  // The group that holds a top-level layer's arrays. It is found by name if all the names match.
  // Weights saved from another instance of the model have other names, so then the group is found
  // by position. Positions count from the end, because only one of the two lists may start with an
  // input layer.
  Group* group_of(const Layer& layer) {
    const std::vector<Layer::Child>& layers = layer.parent->children;
    if (positions_from_end_.empty()) {
      for (std::size_t index = 0; index < layers.size(); ++index) {
        const Layer& member = *layers[index].layer;
        positions_from_end_[&member] = layers.size() - index;
        const bool is_listed = member.kind != Layer::Kind::input && !layers[index].key.empty();
        has_all_names_ = has_all_names_ && (!is_listed || by_name_.contains(member.name));
      }
    }
    if (has_all_names_) {
      return by_name_.contains(layer.name) ? &groups_[by_name_[layer.name]] : nullptr;
    }
    const std::size_t from_end = positions_from_end_.at(&layer);
    return from_end <= groups_.size() ? &groups_[groups_.size() - from_end] : nullptr;
  }

  // A nested model's arrays are all in one group, and those of its custom layers are picked out by
  // name. If the number left over is wrong, no position can be trusted, and the whole nested model
  // is marked as untranslatable.
  void keep_raw_if_ambiguous(Layer& layer, std::vector<WeightSlot>& slots) {
    Group* group = group_of(layer);
    if (group == nullptr || group->arrays.size() == slots.size()) return;
    layer.raw_weights = group->all_arrays;
    group->arrays.clear();
    slots.clear();
  }

  int major_version_;
  std::vector<Group> groups_;
  std::map<std::string, std::size_t> by_name_;
  std::map<const Layer*, std::size_t> positions_from_end_;
  bool has_all_names_ = true;
};

}  // namespace

std::unique_ptr<WeightSource> legacy_h5_source(const hdf5::Content& content,
                                               const std::string& root, const Dialect& dialect) {
  return std::make_unique<LegacyH5Source>(content, root, dialect.major_version);
}

}  // namespace netlift::keras
