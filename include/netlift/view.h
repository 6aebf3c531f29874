#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "netlift/latency_prediction.h"
#include "netlift/model.h"
#include "netlift/session.h"

namespace netlift {

enum class ViewFormat : std::uint8_t { html, svg };

/// What a layer's colour stands for.
enum class ViewColor : std::uint8_t { type, macs, measured, predicted };

/// A page holds both graphs and every colouring; `simplified` and `color` say how it opens.
struct ViewOptions {
  ViewFormat format = ViewFormat::html;
  bool simplified = false;
  /// By default, the times if there are any, and else the type.
  std::optional<ViewColor> color;
  /// From Session::profile.
  std::vector<LayerTime> measured;
  /// From LatencyTable::predict.
  std::optional<Latency> predicted;
};

/// The model's graph as the content of one file, which loads nothing else.
/// Graphviz's `dot` lays it out, and must be on the PATH.
NETLIFT_API std::string view(const Model& model, const ViewOptions& options = {});

}  // namespace netlift
