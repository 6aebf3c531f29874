#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "netlift/layer.h"
#include "netlift/view.h"
#include "tools/view/statistics.h"

namespace netlift::viewer {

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
  /// True for one of the model's inputs or outputs.
  bool is_port = false;
  /// The text of one JSON object.
  std::string settings = "{}";
  std::vector<TensorInfo> outputs;
  std::vector<WeightSummary> weights;
  /// Why netlift cannot compute it; empty if it can.
  std::string blocker;
  /// Indexed by ViewColor: multiply-adds, and measured and predicted milliseconds. The entry for
  /// ViewColor::type is unused.
  std::array<std::optional<double>, 4> costs;

  std::optional<double>& cost(ViewColor kind) { return costs[static_cast<int>(kind)]; }
  const std::optional<double>& cost(ViewColor kind) const { return costs[static_cast<int>(kind)]; }
};

/// A tensor that flows from one output of a box to another box. All three are indices.
struct Arrow {
  std::size_t from;
  std::size_t output;
  std::size_t to;
};

/// A graph as it is drawn. Boxes come in the order in which they are computed, except around a
/// layer that is called twice.
struct Diagram {
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
};

/// A box for each layer, input and output, with the times that `options` has. A layer that only
/// makes a constant has no box: its value is shown as a weight of the layers that read it. Boxes
/// for an SVG get no weights, since it does not show their statistics.
Diagram build_diagram(const Model& model, const ViewOptions& options);

}  // namespace netlift::viewer
