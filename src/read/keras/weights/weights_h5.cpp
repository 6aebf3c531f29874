#include <algorithm>
#include <charconv>
#include <set>

#include "base/fail.h"
#include "read/keras/weights/source.h"

namespace netlift::keras {
namespace {

// Normalises a path. Its parts are Python attribute names, some of which gained or lost a leading
// underscore between versions, and Keras 2 on Windows joins them with backslashes.
std::string normalize_path(std::string_view path) {
  std::string result;
  while (!path.empty()) {
    const std::size_t end = std::min(path.find_first_of("/\\"), path.size());
    std::string_view part = path.substr(0, end);
    path.remove_prefix(std::min(end + 1, path.size()));
    if (part.starts_with('_')) part.remove_prefix(1);
    result = hdf5::join_path(
        result, std::string(part == "layer_checkpoint_dependencies" ? "layers" : part));
  }
  return result;
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

// Rewrites the paths of Keras 2.12 and 2.13 to those of later releases. These two skip numbers:
// they count each layer that has weights twice (dense, dense_2, dense_4), and also count a shared
// layer that is stored elsewhere. Every other layer has a group, so a group's rank among those of
// its class is the number that later releases write.
class Renumbering {
 public:
  Renumbering(const hdf5::Content& content, const Layer& model) {
    gather_classes(model);
    for (const auto& [raw_path, attributes] : content.groups) {
      const std::string path = normalize_path(raw_path);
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
    if (found == numbers_.end()) return hdf5::join_path((*this)(folder), path.substr(start));
    const auto rank = std::distance(found->second.begin(), found->second.lower_bound(number));
    return hdf5::join_path((*this)(folder),
                           stem.substr(start) + (rank == 0 ? "" : text('_', rank)));
  }

 private:
  void gather_classes(const Layer& layer) {
    classes_.insert(snake_case(layer.type));
    for (const auto& [key, child] : layer.children) {
      if (child->parent == &layer) gather_classes(*child);
    }
  }

  // Splits "layers/dense_2" into "layers/dense" and 2, unless the number is part of a class's own
  // name.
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

class WeightsH5Source : public WeightSource {
 public:
  WeightsH5Source(const hdf5::Content& content, const Layer& model, int major_version) {
    const Renumbering renumbered(content, model);
    for (const auto& [raw_path, values] : content.arrays) {
      std::string path = normalize_path(raw_path);
      if (major_version == 2) path = renumbered(path);
      if (!values || !path.starts_with("layers/") || !folder_of(path).ends_with("/vars")) continue;
      groups_[folder_of(folder_of(path))].push_back({path, values});
    }
    for (auto& [path, arrays] : groups_) {
      // The arrays are sorted as text. Sorting them by length too puts "10" after "9".
      std::ranges::stable_sort(arrays, {}, [](const auto& array) { return array.name.size(); });
    }
  }

  std::vector<SourceWeight> take_raw_weights(const Layer& layer) override {
    std::vector<SourceWeight> taken;
    if (layer.kind == Layer::Kind::function) return taken;
    const std::string location = location_of(layer);
    const auto take = [&](auto begin, auto end) {
      for (auto group = begin; group != end; ++group) {
        for (const auto& [name, values] : group->second) {
          taken.push_back({name.substr(location.size() + 1), values});
        }
      }
      groups_.erase(begin, end);
    };
    // The layer's own group, and then every group whose path is below it.
    take(groups_.lower_bound(location), groups_.upper_bound(location));
    take(groups_.lower_bound(location + '/'), groups_.lower_bound(location + char('/' + 1)));
    return taken;
  }

  void fill(Layer& model) override {
    fill_within(model);
    for (const auto& [location, arrays] : groups_) {
      require(used_.contains(location) || location.ends_with("generator"), "the weights have ",
              arrays.size(), " arrays under \"", location,
              "\", and the model has no layer for them");
    }
  }

 private:
  std::string location_of(const Layer& layer) {
    if (layer.parent == nullptr) return {};
    if (layer.original != nullptr) return location_of(*layer.original);
    if (!keys_.contains(&layer)) {
      for (const auto& [key, child] : layer.parent->children) {
        if (child->parent == layer.parent) keys_.emplace(child.get(), key);
      }
    }
    return hdf5::join_path(location_of(*layer.parent), keys_.at(&layer));
  }

  // Binds the weights of a layer and its sublayers. A layer that several models share is stored
  // only where it first appears.
  void fill_within(Layer& layer) {
    if (layer.raw_weights || layer.kind == Layer::Kind::function || !seen_.insert(&layer).second)
      return;
    std::map<std::string, std::vector<WeightSlot>> parts{{"", {}}};
    for (Weight& weight : layer.weights) parts[folder_of(weight.name)].push_back({&layer, &weight});
    for (const auto& [part, slots] : parts) {
      const std::string location = hdf5::join_path(location_of(layer), part);
      bind_arrays(layer, slots, groups_[location]);
      const bool is_repeat = !used_.insert(location).second;
      for (const WeightSlot& slot : slots) {
        // The file calls its arrays "0", "1", ..., so the declared names are the ones to show.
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

std::unique_ptr<WeightSource> weights_h5_source(const hdf5::Content& content, const Layer& model,
                                                const Dialect& dialect) {
  return std::make_unique<WeightsH5Source>(content, model, dialect.major_version);
}

}  // namespace netlift::keras
