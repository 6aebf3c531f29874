#pragma once

#include <cstddef>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "graph/graph.h"

namespace netlift::passes {

/// The graph with each size, and each cheap function of the same values, computed only once.
///
/// Exporters repeat their shape arithmetic, and often their masks, in every layer: it is half of a
/// transformer's nodes. The runtime would have to work through all of those for each new shape.
Graph share_repeated_work(const Graph& graph);

/// Finds constants that must have the same values, without computing any large one. Small constants
/// are compared by content. Large ones are equal if the same operators derive them from equal
/// sources, as when both branches of an If transpose one weight.
class EqualConstants {
 public:
  /// The first constant given to this object that equals `constant`.
  Constant first_like(const Constant& constant);

 private:
  using Numbers = std::vector<std::int64_t>;

  Constant find_or_add(const Constant& constant);

  std::map<Constant, Constant> firsts_;
  std::map<std::tuple<DType, Numbers, std::vector<std::byte>>, Constant> by_content_;
  std::map<std::tuple<std::string_view, Numbers, std::vector<Constant>>, Constant> by_recipe_;
};

}  // namespace netlift::passes
