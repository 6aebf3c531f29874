#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "read/keras/architecture.h"

namespace netlift::keras {

/// Finds the layers that several models share. Each model's config repeats such a layer in full,
/// and marks it with a "shared_object_id".
class SharedLayers {
 public:
  explicit SharedLayers(const Dialect& dialect) : marks_all_(dialect.has_listed_weights) {}

  /// The layer that this one repeats, or null.
  std::shared_ptr<Layer> earlier(const Layer& layer);
  void add(const std::shared_ptr<Layer>& layer);

 private:
  // Class, name and mark.
  using Key = std::tuple<std::string, std::string, std::string>;
  struct Namesakes {
    std::vector<std::shared_ptr<Layer>> layers;
    bool is_marked = false;
  };

  Namesakes& namesakes(const Layer& layer);

  /// A `.keras` file marks only some mentions of a layer. The others have just its name.
  bool marks_all_;
  std::map<Key, Namesakes> known_;
};

}  // namespace netlift::keras
