#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "netlift/layer.h"
#include "netlift/view.h"
#include "tools/view/statistics.h"

namespace netlift::report {

struct WeightSummary {
  std::string name;
  DType dtype;
  std::vector<std::int64_t> shape;
  /// Nothing if the file holds no values.
  std::optional<Statistics> statistics;
};

/// A layer, or one of the model's inputs or outputs.
struct Box {
  std::string name;
  std::string type;
  bool is_port = false;
  /// The text of one JSON object.
  std::string settings = "{}";
  std::vector<TensorInfo> outputs;
  std::vector<WeightSummary> weights;
  /// Why it stops a run; empty if it does not.
  std::string blocker;
  /// By ViewColor: multiply-adds, and measured and predicted milliseconds. The first is unused.
  std::array<std::optional<double>, 4> costs;

  std::optional<double>& cost(ViewColor kind) { return costs[static_cast<int>(kind)]; }
  const std::optional<double>& cost(ViewColor kind) const { return costs[static_cast<int>(kind)]; }
};

/// A tensor on its way between two boxes, which are given by index.
struct Arrow {
  std::size_t from;
  std::size_t output;
  std::size_t to;
};

/// One graph, as it is shown. Boxes come in the order in which they are computed, as far as layers
/// that are called twice allow.
struct Diagram {
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
};

}  // namespace netlift::report
