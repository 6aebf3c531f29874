#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "read/keras/config/architecture.h"

namespace netlift::keras {

/// Finds the layers that several models share. Each model's config repeats such a layer in full,
/// and marks it with a "shared_object_id".
class SharedLayers {
 public:
  explicit SharedLayers(const Dialect& dialect) : has_id_on_all_(dialect.has_legacy_weights) {}

  /// The layer already seen that this one is a repeat of, or null.
  std::shared_ptr<Layer> earlier(const Layer& layer);
  void add(const std::shared_ptr<Layer>& layer);

 private:
  // Class, name and "shared_object_id".
  using Key = std::tuple<std::string, std::string, std::string>;
  struct Appearances {
    std::vector<std::shared_ptr<Layer>> layers;
    bool has_id = false;
  };

  Appearances& appearances(const Layer& layer);

  /// A legacy HDF5 file puts the id on every appearance of a shared layer. A `.keras` file puts it
  /// only on some, so there the appearances are matched by class and name alone.
  bool has_id_on_all_;
  std::map<Key, Appearances> known_;
};

}  // namespace netlift::keras
