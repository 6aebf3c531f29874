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

/// An HTML page holds both the original and the simplified graph, in every colouring; `simplified`
/// and `color` choose what it shows first. An SVG holds only that.
struct ViewOptions {
  ViewFormat format = ViewFormat::html;
  bool simplified = false;
  /// By default the measured times, else the predicted ones, else the layer's type.
  std::optional<ViewColor> color;
  /// From Session::profile.
  std::vector<LayerTime> measured;
  /// From LatencyTable::predict.
  std::optional<Latency> predicted;
};

/// Draws the model's graph, and returns the content of a self-contained HTML or SVG file.
/// Graphviz's `dot` does the layout, and must be on the PATH.
NETLIFT_API std::string view(const Model& model, const ViewOptions& options = {});

}  // namespace netlift
