#include <algorithm>
#include <charconv>
#include <set>

#include "base/fail.h"
#include "read/keras/weights.h"

namespace netlift::keras {
namespace {

// Paths are made of Python's attribute names, some of which gained or lost an underscore between
// versions. Keras 2 on Windows joins them with backslashes.
std::string standard_path(std::string_view path) {
  std::string result;
  while (!path.empty()) {
    const std::size_t end = std::min(path.find_first_of("/\\"), path.size());
    std::string_view part = path.substr(0, end);
    path.remove_prefix(std::min(end + 1, path.size()));
    if (part.starts_with('_')) part.remove_prefix(1);
    result = joined(result, std::string(part == "layer_checkpoint_dependencies" ? "layers" : part));
  }
  return result;
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

// Keras 2.12 and 2.13 meet each layer with weights twice as they number the layers of a class, and
// store it the first time: dense, dense_2, dense_4. They also number a shared layer that is stored
// elsewhere. Every other layer has a group, so counting the groups gives the numbers that later
// releases write.
class Renumbering {
 public:
  Renumbering(const Hdf5Content& content, const Layer& model) {
    gather_classes(model);
    for (const auto& [raw_path, attributes] : content.groups) {
      const std::string path = standard_path(raw_path);
      if (const std::string list = folder_of(path); list == "layers" || list.ends_with("/layers")) {
        const auto [stem, number] = split_number(path);
        numbers_[stem].insert(number);
      }
    }
  }

  std::string operator()(const std::string& path) const {
    if (path.empty()) return path;
    const std::string folder = folder_of(path);
    const std::size_t start = folder.empty() ? 0 : folder.size() + 1;
    const auto [stem, number] = split_number(path);
    const auto found = numbers_.find(stem);
    if (found == numbers_.end()) return joined((*this)(folder), path.substr(start));
    const auto rank = std::distance(found->second.begin(), found->second.lower_bound(number));
    return joined((*this)(folder), stem.substr(start) + (rank == 0 ? "" : text('_', rank)));
  }

 private:
  void gather_classes(const Layer& layer) {
    classes_.insert(snake_case(layer.type));
    for (const auto& [key, child] : layer.children) {
      if (child->parent == &layer) gather_classes(*child);
    }
  }

  // The name of a class may end in a number too.
  std::pair<std::string, int> split_number(const std::string& path) const {
    const std::size_t mark = path.rfind('_');
    if (mark == std::string::npos || classes_.contains(path.substr(path.rfind('/') + 1)))
      return {path, 0};
    int number = 0;
    const char* end = path.data() + path.size();
    const bool is_numbered = std::from_chars(path.data() + mark + 1, end, number).ptr == end;
    return is_numbered && number > 0 ? std::pair(path.substr(0, mark), number) : std::pair(path, 0);
  }

  std::set<std::string> classes_;
  std::map<std::string, std::set<int>> numbers_;
};

class PlacedWeights : public WeightSource {
 public:
  PlacedWeights(const Hdf5Content& content, const Layer& model, int generation) {
    const Renumbering renumbered(content, model);
    for (const auto& [raw_path, tensor] : content.arrays) {
      std::string path = standard_path(raw_path);
      if (generation == 2) path = renumbered(path);
      if (!tensor || !path.starts_with("layers/") || !folder_of(path).ends_with("/vars")) continue;
      groups_[folder_of(folder_of(path))].push_back({path, tensor});
    }
    for (auto& [path, arrays] : groups_) {
      // "10" comes after "9".
      std::ranges::stable_sort(arrays, {}, [](const auto& array) { return array.name.size(); });
    }
  }

  std::vector<SourceWeight> take_stored(const Layer& layer) override {
    std::vector<SourceWeight> taken;
    if (layer.kind == Layer::Kind::function) return taken;
    const std::string place = place_of(layer);
    const auto take = [&](auto begin, auto end) {
      for (auto group = begin; group != end; ++group) {
        for (const auto& [name, values] : group->second) {
          taken.push_back({name.substr(place.size() + 1), values});
        }
      }
      groups_.erase(begin, end);
    };
    take(groups_.lower_bound(place), groups_.upper_bound(place));
    take(groups_.lower_bound(place + '/'), groups_.lower_bound(place + char('/' + 1)));
    return taken;
  }

  void fill(Layer& model) override {
    fill_within(model);
    for (const auto& [place, arrays] : groups_) {
      require(used_.contains(place) || place.ends_with("generator"), "the weights have ",
              arrays.size(), " arrays under \"", place, "\", and the model has no layer for them");
    }
  }

 private:
  std::string place_of(const Layer& layer) {
    if (layer.parent == nullptr) return {};
    if (layer.original != nullptr) return place_of(*layer.original);
    if (!keys_.contains(&layer)) {
      for (const auto& [key, child] : layer.parent->children) {
        if (child->parent == layer.parent) keys_.emplace(child.get(), key);
      }
    }
    return joined(place_of(*layer.parent), keys_.at(&layer));
  }

  // A layer that several models share is stored where it is first met.
  void fill_within(Layer& layer) {
    if (layer.stored || layer.kind == Layer::Kind::function || !seen_.insert(&layer).second) return;
    std::map<std::string, std::vector<Slot>> parts{{"", {}}};
    for (Weight& weight : layer.weights) parts[folder_of(weight.name)].push_back({&layer, &weight});
    for (const auto& [part, slots] : parts) {
      const std::string place = joined(place_of(layer), part);
      bind_arrays(layer, slots, groups_[place]);
      const bool is_repeat = !used_.insert(place).second;
      for (const Slot& slot : slots) {
        // The file only numbers its arrays.
        slot.weight->source.name.clear();
        slot.weight->is_alias |= is_repeat;
      }
    }
    for (const auto& [key, child] : layer.children) fill_within(*child);
  }

  std::map<std::string, std::vector<SourceWeight>> groups_;
  std::map<const Layer*, std::string> keys_;
  std::set<const Layer*> seen_;
  std::set<std::string> used_;
};

}  // namespace

std::unique_ptr<WeightSource> placed_weights(const Hdf5Content& content, const Layer& model,
                                             const Dialect& dialect) {
  return std::make_unique<PlacedWeights>(content, model, dialect.generation);
}

}  // namespace netlift::keras
